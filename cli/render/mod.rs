//! Turns results into reports.

pub mod changes;
pub mod fold;
pub mod locate;
pub mod markdown;
pub mod review;
pub mod sarif;
pub mod snapshot;
pub mod values;
pub mod verdict;
pub mod words;

use chrono::{DateTime, Utc};
use countersign_schemas::Digest;

use crate::output::Line;

/// A moment as reports give it.
pub fn when(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M UTC").to_string()
}

/// The line under the result of any command that signed an entry.
pub fn written(entry: Digest) -> Line {
    Line::indented(2).dim(format!("entry {}; commit the ledger's folder to share it", entry.short()))
}
