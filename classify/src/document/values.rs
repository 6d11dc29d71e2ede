//! JSON of no known format: each member that differs, by its path.

use std::collections::BTreeSet;

use countersign_schemas::{Change, canonical, json};
use serde_json::Value;

use super::{JSON, clip};
use crate::rules;

pub(super) fn report(pointer: &str, old: Option<&Value>, new: Option<&Value>, changes: &mut Vec<Change>) {
    let (rule, event) = match (old, new) {
        _ if old == new => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                report(&json::pointer(pointer, key), old.get(key), new.get(key), changes);
            }
            return;
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            // Matching the common end first keeps one insertion from changing every later element.
            let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
            for index in 0..old.len().max(new.len()) {
                report(&format!("{pointer}/{index}"), old.get(index), new.get(index), changes);
            }
            return;
        }
        (Some(old), Some(new)) => {
            (&rules::DOCUMENT_VALUE_CHANGED, format!("changed from {} to {}", quote(old), quote(new)))
        }
        (None, Some(new)) => (&rules::DOCUMENT_VALUE_ADDED, format!("was added: {}", quote(new))),
        (_, None) => (&rules::DOCUMENT_VALUE_REMOVED, "was removed".to_owned()),
    };
    let place = pointer.strip_prefix('/').map_or("The document".to_owned(), |path| format!("`{}`", clip(path)));
    changes.push(rule.change(JSON, format!("{place} {event}.")).at(pointer).values(old, new));
}

fn quote(value: &Value) -> String {
    clip(&canonical::to_string(value))
}
