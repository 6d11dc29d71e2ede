//! Soundness on the official JSON Schema test suite, in the reference data beside the project.

use std::{fs, path::Path};

use serde_json::Value;

use crate::check_against_validator;

#[test]
#[ignore = "needs ../shared"]
fn shared_no_pair_from_the_schema_suite_is_wrongly_cleared() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors/json-schema-2020-12");
    let read = |entry: std::io::Result<fs::DirEntry>| serde_json::from_slice(&fs::read(entry.unwrap().path()).unwrap());
    let groups: Vec<Value> = fs::read_dir(folder)
        .unwrap()
        .flat_map(|entry| read(entry).unwrap_or_else(|error| -> Vec<Value> { panic!("{error}") }))
        .collect();
    let data =
        |group: &Value| group["tests"].as_array().unwrap().iter().map(|test| test["data"].clone()).collect::<Vec<_>>();
    let mut values: Vec<_> = groups.iter().flat_map(data).collect();
    values.sort_by_cached_key(Value::to_string);
    values.dedup();

    let pairs = groups.iter().flat_map(|old| groups.iter().map(move |new| (&old["schema"], &new["schema"])));
    let cleared = pairs.filter(|(old, new)| check_against_validator(old, new, &values)).count();
    println!("{cleared} of {} pairs cleared, each checked on {} values", groups.len().pow(2), values.len());
    assert!(cleared > 1000, "only {cleared} pairs were cleared, too few to show anything");
}
