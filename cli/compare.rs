//! The one place where two snapshots become changes.

use countersign_ledger::Ledger;
use countersign_schemas::{Change, Snapshot};

use crate::error::Failure;

/// The changes from `old` to `new`, worst first.
pub fn changes(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    countersign_classify::diff(old, new)
}

/// [`changes`], and what they mean beside the ledger's other subjects.
pub fn changes_among_subjects(
    _ledger: &Ledger,
    _subject: &str,
    old: &Snapshot,
    new: &Snapshot,
) -> Result<Vec<Change>, Failure> {
    Ok(changes(old, new))
}
