//! Pairs what was removed with what was added, in time linear in their number.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

/// Something that survives a rename, worked out from a name and a value.
pub(super) type Sign = fn(&str, &Value) -> Option<String>;

/// The old name for each new one. A sign pairs two entries only if no third has it; earlier signs go first.
pub(super) fn find<'a>(
    removed: &[(&'a str, &Value)],
    added: &[(&'a str, &Value)],
    signs: &[Sign],
) -> BTreeMap<&'a str, &'a str> {
    let (mut renamed, mut paired) = (BTreeMap::new(), HashSet::new());
    if removed.is_empty() || added.is_empty() {
        return renamed;
    }
    for sign in signs {
        let mut holders: HashMap<String, [Vec<&'a str>; 2]> = HashMap::new();
        for (side, entries) in [removed, added].into_iter().enumerate() {
            for &(name, value) in entries.iter().filter(|(name, _)| !paired.contains(name)) {
                if let Some(sign) = sign(name, value).filter(|sign| !sign.is_empty()) {
                    holders.entry(sign).or_default()[side].push(name);
                }
            }
        }
        for [old, new] in holders.values() {
            if let (&[old], &[new]) = (old.as_slice(), new.as_slice()) {
                renamed.insert(new, old);
                paired.extend([old, new]);
            }
        }
    }
    renamed
}
