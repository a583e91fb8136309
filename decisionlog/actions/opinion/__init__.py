"""Asking a model for a second opinion: the packet, the user's command, and the answer."""
