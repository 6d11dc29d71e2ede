//! Talks to running MCP servers.

pub mod http;
pub mod wrapper;
