//! Reports for code scanning.
