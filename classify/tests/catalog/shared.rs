//! Soundness on the official JSON Schema test suite, in the reference data beside the project.

use std::{fs, path::Path};

use serde_json::Value;

use crate::check_against_validator;

/// Each schema meets all those in its own file, which use the same keywords, and one in this many of the rest.
const STRIDE: usize = 37;

#[test]
#[ignore = "needs ../shared"]
fn shared_no_pair_from_the_schema_suite_is_wrongly_cleared() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors/json-schema-2020-12");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut groups = Vec::new();
    for path in &paths {
        let in_file: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        groups.extend(in_file.into_iter().map(|group| (path, group)));
    }
    let tests = groups.iter().flat_map(|(_, group)| group["tests"].as_array().unwrap());
    let mut values: Vec<_> = tests.map(|test| &test["data"]).collect();
    values.sort_by_cached_key(ToString::to_string);
    values.dedup();

    let (mut pairs, mut cleared) = (0, 0);
    for (index, (old_file, old)) in groups.iter().enumerate() {
        for (other, (new_file, new)) in groups.iter().enumerate() {
            if old_file == new_file || (index + other) % STRIDE == 0 {
                pairs += 1;
                cleared += usize::from(check_against_validator(&old["schema"], &new["schema"], values.clone()));
            }
        }
    }
    println!("{cleared} of {pairs} pairs cleared, each checked on {} values", values.len());
    assert!(cleared > 200, "only {cleared} pairs were cleared, too few to show anything");
}
