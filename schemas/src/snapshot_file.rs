use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Kind, Snapshot, SnapshotError, json, limits, visible};

const FORMAT: u64 = 1;
/// The file's own object and `items` stand above each item.
const ENVELOPE_LEVELS: usize = 2;

/// A snapshot as it is stored, in a file named by its fingerprint. The fingerprint covers every field.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SnapshotFile {
    /// The version of this format and of the fingerprint's formula.
    format: u64,
    /// What the snapshot describes.
    kind: Kind,
    /// The version of the capture rules that made it.
    profile: u32,
    /// Raw JSON by item key.
    items: BTreeMap<String, Value>,
}

impl SnapshotFile {
    /// The text of a snapshot's file: indented, with hidden characters escaped.
    pub fn write(snapshot: &Snapshot) -> String {
        let items = snapshot.items().map(|(key, value)| (key.to_owned(), value.clone())).collect();
        let file = Self { format: FORMAT, kind: snapshot.kind(), profile: snapshot.profile(), items };
        visible::to_json_pretty(&file).expect("JSON values with string keys serialise") + "\n"
    }

    /// Reads such a text. The caller compares the fingerprint with the one that it expects.
    pub fn read(text: &str) -> Result<Snapshot, SnapshotError> {
        let mut value = json::parse_to_depth(text, limits::JSON_DEPTH + ENVELOPE_LEVELS)?;
        match value.get("format").and_then(Value::as_u64) {
            Some(FORMAT) => {}
            Some(other) => return Err(SnapshotError::UnknownFormat(other)),
            None => return Err(SnapshotError::Shape("it has no `format`".into())),
        }
        // Items bypass serde, which would give keys such as serde_json's private markers a meaning.
        let items = value.get_mut("items").and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
        let file = Self::deserialize(value).map_err(|error| SnapshotError::Shape(error.to_string()))?;
        let mut builder = Snapshot::builder(file.kind, file.profile);
        for (key, value) in items {
            builder.insert(key, &value)?;
        }
        Ok(builder.build())
    }
}
