//! Pairs of versions, for the classifier.

use countersign_capture::manifest;
use countersign_classify::neighbours;
use countersign_schemas::{Kind, Snapshot, json};
use serde_json::{Value, json};

use super::{PART, invariants};

const KINDS: [Kind; 5] = [Kind::Catalog, Kind::Launch, Kind::Manifest, Kind::Bundle, Kind::Document];

/// Two objects of items, graded as every kind. A ledger's snapshots need not have come from our readers.
pub fn items(data: &[u8]) -> bool {
    let Some((Value::Object(old), Value::Object(new))) = json_pair(data) else { return false };
    for kind in KINDS {
        let [old, new] = [&old, &new].map(|items| snapshot(kind, items.clone()));
        assert_eq!(invariants::graded(&old, &new), countersign_classify::diff(&old, &new), "a second run differs");
        invariants::graded(&new, &old);
        if kind == Kind::Catalog {
            neighbours::changes(&old, &new, &[("neighbour", &old)]);
        }
    }
    true
}

/// Two manifests.
pub fn manifests(data: &[u8]) -> bool {
    let Some((old, new)) = json_pair(data) else { return false };
    manifest::is_manifest(&new);
    let (Ok(old), Ok(new)) = (manifest::read(&old), manifest::read(&new)) else { return false };
    invariants::sound(&new);
    invariants::graded(&old, &new);
    true
}

/// Two descriptions of one tool.
pub fn descriptions(data: &[u8]) -> bool {
    let Some(texts) = pair(data) else { return false };
    let [old, new] = <[&str; 2]>::from(texts).map(|description| {
        snapshot(Kind::Catalog, [("tool/read".to_owned(), json!({"name": "read", "description": description}))])
    });
    invariants::graded(&old, &new);
    true
}

fn pair(data: &[u8]) -> Option<(&str, &str)> {
    str::from_utf8(data).ok()?.split_once(PART)
}

fn json_pair(data: &[u8]) -> Option<(Value, Value)> {
    let (old, new) = pair(data)?;
    Some((json::parse(old).ok()?, json::parse(new).ok()?))
}

/// As in a rule's example, an item's `$text` stands for a kept text.
fn snapshot(kind: Kind, items: impl IntoIterator<Item = (String, Value)>) -> Snapshot {
    let mut builder = Snapshot::builder(kind, 1);
    for (key, mut value) in items {
        if let Some(Value::String(text)) = value.as_object_mut().and_then(|item| item.remove("$text")) {
            value["text"] = builder.keep_text(&text).to_string().into();
        }
        builder.insert(key, &value).expect("the members of a parsed object are distinct and shallow enough");
    }
    builder.build()
}
