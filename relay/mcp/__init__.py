"""The MCP server, for clients without a shell."""
