"""What coding agents use: the MCP server, the skill and the hooks."""
