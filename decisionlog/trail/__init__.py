"""The stored format, the journal, and loading trails together."""
