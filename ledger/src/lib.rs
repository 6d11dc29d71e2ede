//! The append-only signed ledger: entries, trust, and the replay that turns them into state. It knows no MCP.
