//! Reads the outside world into snapshots: files, client configs, archives, source code and MCP servers.
