//! The one place where two snapshots become changes.

use countersign_schemas::{Change, Snapshot};

/// The changes from `old` to `new`, worst first.
pub fn changes(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    countersign_classify::diff(old, new)
}
