//! Judges a change beside the other approved subjects, since one model sees all their tools and skills at once.

mod exposure;
mod mentions;
mod names;
mod offers;

use std::{cell::OnceCell, collections::HashMap};

use countersign_schemas::{Change, Snapshot};

use self::offers::Offer;

/// What the change from `old` to `new` does to `others`, each of which is a subject's name and an approved snapshot.
///
/// Catalogs and the skills in bundles take part. Only what is new is reported, so a standing overlap stays quiet.
pub fn changes(old: &Snapshot, new: &Snapshot, others: &[(&str, &Snapshot)]) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let (before, after) = (Offer::all("", old), Offer::all("", new));
    let theirs: Vec<_> = others.iter().flat_map(|&(subject, snapshot)| Offer::all(subject, snapshot)).collect();
    let changed: Vec<_> = after.iter().filter(|offer| old.digest(offer.item) != new.digest(offer.item)).collect();
    let mut changes = Vec::new();
    if !changed.is_empty() && !theirs.is_empty() {
        let (neighbours, names) = (mentions::Neighbours::of(&theirs, &after), OnceCell::new());
        let by_item: HashMap<_, _> = before.iter().map(|offer| (offer.item, offer)).collect();
        for offer in &changed {
            let earlier = by_item.get(offer.item).copied();
            if earlier.is_none_or(|earlier| earlier.name != offer.name) {
                changes.extend(names.get_or_init(|| names::Names::of(&theirs)).clash(offer));
            }
            changes.extend(neighbours.newly_involved(earlier, offer));
        }
    }
    changes.extend(exposure::completed(&before, &after, &changed, &theirs));
    changes
}
