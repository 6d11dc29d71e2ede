//! Grades the changes between two snapshots of the kind `document`.
//!
//! Nothing is known of what a document means to its reader, so only a proven respelling is cosmetic.

mod lines;
mod mcp;
mod values;

use countersign_schemas::{Change, Class, Snapshot, limits::watch::QUOTED_BYTES};
use serde_json::Value;

use crate::{changed_keys, rules, unexplained};

const JSON: &str = "json";
const TEXT: &str = "text";
const MASKED: &str = "masked";

pub(crate) fn diff(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let (mut changes, keys) = (Vec::new(), changed_keys(old, new));
    for &key in &keys {
        match (key, old.get(key), new.get(key)) {
            (JSON, Some(old), Some(new)) => match mcp::diff(old, new) {
                Some(named) => changes.extend(named),
                None => values::report("", Some(old), Some(new), &mut changes),
            },
            (TEXT, Some(Value::String(old)), Some(Value::String(new))) => changes.extend(lines::diff(old, new)),
            (JSON | TEXT, None, Some(content)) => {
                let message = format!("The document is new as {}.", if key == JSON { "JSON" } else { "text" });
                changes.push(rules::DOCUMENT_VALUE_ADDED.change(key, message).values(None, Some(content)));
            }
            (JSON | TEXT, Some(_), None) => {
                let message = format!("The document is no longer {}.", if key == JSON { "JSON" } else { "text" });
                changes.push(rules::DOCUMENT_VALUE_REMOVED.change(key, message));
            }
            (MASKED, ..) => {}
            (_, old, new) => unexplained::report(key, "", old, new, &mut changes),
        }
    }
    // The digest covers the whole document, so it says something only when nothing else does.
    if keys.contains(MASKED) && Class::of(&changes) <= Class::Cosmetic {
        changes.push(rules::DOCUMENT_MASKED_CHANGED.change(MASKED, "A part that is masked may have changed."));
    }
    changes
}

/// As much of a document's own text as a sentence can carry.
fn clip(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(QUOTED_BYTES)];
    format!("{shown}{}", if shown.len() < text.len() { "..." } else { "" })
}
