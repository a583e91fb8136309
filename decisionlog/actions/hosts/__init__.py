"""Services that host a repository."""
