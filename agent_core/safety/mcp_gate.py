"""Whether a call may go to an MCP server."""

TRUSTED = "mcp"
"""The kinds of grant. Their target is a server, or `server/tool`."""
WITH_FILES = "mcp_with_files"
