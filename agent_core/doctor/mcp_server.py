"""An MCP server with one tool. It starts as a helper does, since a frozen app has no `python`."""


def shout(text: str) -> str:
    """The text in capitals."""
    return text.upper()


def before_serving(transport: str) -> None:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("doctor")
    server.add_tool(shout)
    server.run("stdio")
    raise SystemExit
