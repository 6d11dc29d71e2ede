//! The changes that need more than two snapshots' items: what code newly reaches, and what other subjects offer.

use countersign_capture::reach::analyse;
use countersign_classify::{neighbours, reach};
use countersign_ledger::Ledger;
use countersign_schemas::{Basis, Change, Class, Kind, Snapshot};

use crate::error::Failure;

/// What the code of `new` reaches and that of `old` did not. Empty unless they are different bundles.
pub fn in_reach(old: &Snapshot, new: &Snapshot, approved_catalog: Option<&Snapshot>) -> Vec<Change> {
    if old == new || (old.kind(), new.kind()) != (Kind::Bundle, Kind::Bundle) {
        return Vec::new();
    }
    reach::changes((old, &analyse(old)), (new, &analyse(new)), approved_catalog)
}

/// [`in_reach`] with the claims of the subject's approved catalog, and what the change does to the other subjects.
///
/// `graded` are the changes found so far. If all are proven cosmetic, no other subject is read.
pub fn in_ledger(
    ledger: &Ledger,
    subject: &str,
    old: &Snapshot,
    new: &Snapshot,
    graded: &[Change],
) -> Result<Vec<Change>, Failure> {
    if !matches!(new.kind(), Kind::Catalog | Kind::Bundle) {
        return Ok(Vec::new());
    }
    let catalog = if new.kind() == Kind::Bundle { approved(ledger, subject, &[Kind::Catalog])?.pop() } else { None };
    let mut changes = in_reach(old, new, catalog.as_ref());
    if graded.iter().all(|change| change.class == Class::Cosmetic && change.basis == Basis::Proven) {
        return Ok(changes);
    }
    let names = ledger.subjects()?;
    let mut others = Vec::new();
    for name in names.iter().filter(|name| *name != subject) {
        others.extend(
            approved(ledger, name, &[Kind::Catalog, Kind::Bundle])?.into_iter().map(|snapshot| (name, snapshot)),
        );
    }
    let others: Vec<_> = others.iter().map(|(name, snapshot)| (name.as_str(), snapshot)).collect();
    changes.extend(neighbours::changes(old, new, &others));
    Ok(changes)
}

fn approved(ledger: &Ledger, subject: &str, kinds: &[Kind]) -> Result<Vec<Snapshot>, Failure> {
    let state = ledger.subject(subject)?;
    let live = kinds.iter().filter_map(|kind| state.lines.get(kind)).flat_map(|line| &line.live);
    live.map(|approval| Ok(ledger.snapshot(approval.fingerprint)?)).collect()
}
