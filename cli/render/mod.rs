//! Turns results into reports.

pub mod changes;
pub mod fold;
pub mod markdown;
pub mod sarif;
pub mod snapshot;
pub mod values;
pub mod words;
