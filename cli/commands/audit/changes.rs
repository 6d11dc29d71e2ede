//! The changes that need more than two snapshots' items: what code newly reaches, and what other subjects offer.

use std::collections::HashSet;

use countersign_capture::reach::analyse;
use countersign_classify::{neighbours, reach};
use countersign_ledger::Ledger;
use countersign_schemas::{Basis, Change, Class, Digest, Kind, Snapshot};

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
    let is_harmless = graded.iter().all(|change| change.class == Class::Cosmetic && change.basis == Basis::Proven);
    if is_harmless && new.kind() == Kind::Catalog {
        return Ok(Vec::new());
    }
    let live = ledger.live_fingerprints()?;
    let is_own_catalog = |(name, kind, _): &&(String, Kind, Digest)| name == subject && *kind == Kind::Catalog;
    let catalog = live.iter().rfind(is_own_catalog).filter(|_| new.kind() == Kind::Bundle);
    let catalog = catalog.map(|&(_, _, fingerprint)| ledger.snapshot(fingerprint)).transpose()?;
    let mut changes = in_reach(old, new, catalog.as_ref());
    if !is_harmless {
        // Where subjects share a snapshot, the first stands for them all.
        let (mut others, mut seen) = (Vec::new(), HashSet::new());
        for (name, kind, fingerprint) in &live {
            if name != subject && matches!(kind, Kind::Catalog | Kind::Bundle) && seen.insert(fingerprint) {
                others.push((name.as_str(), ledger.snapshot(*fingerprint)?));
            }
        }
        let others: Vec<_> = others.iter().map(|(name, snapshot)| (*name, snapshot)).collect();
        changes.extend(neighbours::changes(old, new, &others));
    }
    Ok(changes)
}
