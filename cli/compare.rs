//! The one place where two snapshots become changes.

use countersign_ledger::Ledger;
use countersign_schemas::{Change, Snapshot};

use crate::{commands::audit, error::Failure};

/// The changes from `old` to `new`, worst first.
pub fn changes(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    worst_first(countersign_classify::diff(old, new), audit::changes::in_reach(old, new, None))
}

/// [`changes`], and what they mean beside the ledger's other subjects.
pub fn changes_among_subjects(
    ledger: &Ledger,
    subject: &str,
    old: &Snapshot,
    new: &Snapshot,
) -> Result<Vec<Change>, Failure> {
    let graded = countersign_classify::diff(old, new);
    let further = audit::changes::in_ledger(ledger, subject, old, new, &graded)?;
    Ok(worst_first(graded, further))
}

fn worst_first(mut changes: Vec<Change>, further: Vec<Change>) -> Vec<Change> {
    changes.extend(further);
    changes.sort_by_key(|change| std::cmp::Reverse(change.class));
    changes
}
