"""The MCP client. The SDK runs in one helper process for each server."""
