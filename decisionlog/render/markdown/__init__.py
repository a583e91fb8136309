"""Markdown, for pull requests and for agents."""
