//! Limits of watched documents. Past them a report says less, but a change is still a change.

/// The most changes that a signed walk spells out for one artifact. The rest are counted; both snapshots are kept.
pub const WALK_DETAILS: usize = 1000;

/// The most bytes of a document's name, heading or value that one sentence quotes.
pub const QUOTED_BYTES: usize = 120;

/// The most schemas that one comparison of two MCP schemas visits. The remaining definitions are compared whole.
pub const SCHEMA_VISITS: usize = 500_000;

/// How deeply a comparison of two MCP schemas follows fields and references.
pub const SCHEMA_DEPTH: usize = 32;

/// The most lines, between the first and the last that differ, that are matched up. More are one changed passage.
pub const MATCHED_LINES: usize = 20_000;
