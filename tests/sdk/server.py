"""A server on either major version of the official Python SDK: server.py stdio|http|sse|https. It prints its URL."""

import socket
import sys

import uvicorn

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

server = MCPServer("notes", instructions="Search before you read.", log_level="ERROR")


@server.tool()
def search(words: str) -> str:
    """Finds notes."""
    return words


@server.prompt()
def summarise() -> str:
    return "Summarise the notes."


@server.resource("note://index")
def index() -> str:
    return ""


@server.resource("note://pages/{id}")
def page(id: str) -> str:
    return id


def main(transport: str) -> None:
    if transport == "stdio":
        server.run()
        return
    app, path = (server.sse_app(), "sse") if transport == "sse" else (server.streamable_http_app(), "mcp")
    tls = {"ssl_certfile": "server.pem", "ssl_keyfile": "server.key"} if transport == "https" else {}
    port = socket.create_server(("127.0.0.1", 0))
    print(f"{'https' if tls else 'http'}://127.0.0.1:{port.getsockname()[1]}/{path}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", **tls)).run([port])


main(sys.argv[1])
