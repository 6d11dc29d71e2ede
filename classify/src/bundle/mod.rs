//! Grades the changes between two snapshots of the kind `bundle`.

use countersign_schemas::{Change, Snapshot};

use crate::{changed_keys, unexplained};

pub(crate) fn diff(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let mut changes = Vec::new();
    for key in changed_keys(old, new) {
        unexplained::report(key, "", old.get(key), new.get(key), &mut changes);
    }
    changes
}
