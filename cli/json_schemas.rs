//! Keeps `schemas/v1/` current. `UPDATE_GENERATED=1 cargo test` rewrites it.

use std::{env, fs, path::Path};

use countersign_schemas::SnapshotFile;
use schemars::{JsonSchema, Schema, generate::SchemaSettings};

/// The schema of `T` as it is written, so that a field that is always printed is required.
pub fn of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

#[test]
fn the_published_schemas_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas/v1");
    let mut schemas = crate::commands::json_schemas();
    schemas.push(("snapshot", of::<SnapshotFile>()));
    let mut stale = Vec::new();
    for (name, schema) in &schemas {
        let path = folder.join(format!("{name}.json"));
        let text = serde_json::to_string_pretty(schema).unwrap() + "\n";
        if env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&path, text).unwrap();
        } else if fs::read_to_string(&path).ok().is_none_or(|stored| stored.replace("\r\n", "\n") != text) {
            stale.push(name);
        }
    }
    assert!(stale.is_empty(), "run `UPDATE_GENERATED=1 cargo test` to refresh {stale:?}");
    assert_eq!(fs::read_dir(folder).unwrap().count(), schemas.len(), "schemas/v1 holds a file that nothing generates");
}
