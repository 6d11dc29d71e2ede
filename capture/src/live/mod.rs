//! Running MCP servers, over HTTP or standard input and output.
