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

/// A moment as reports give it.
pub fn when(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M UTC").to_string()
}
