"""The content that a command ran on, and how it differs from other content."""
