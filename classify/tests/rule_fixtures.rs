//! Runs the example and the near misses in every `rules/<id>.toml`.
#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use countersign_classify::{Rule, diff};
use countersign_schemas::{Kind, Snapshot, json};
use serde::Deserialize;

#[derive(Deserialize)]
struct RuleFile {
    kind: Kind,
    example: Example,
    near_miss: Vec<NearMiss>,
}

#[derive(Deserialize)]
struct Example {
    old: String,
    new: String,
}

/// Like the example, but the rule must stay silent. `old` defaults to the example's.
#[derive(Deserialize)]
struct NearMiss {
    why: String,
    old: Option<String>,
    new: String,
}

fn rule_files() -> impl Iterator<Item = (&'static Rule, RuleFile)> {
    Rule::all().iter().map(|&rule| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("rules/{}.toml", rule.id));
        let file = toml::from_str(&fs::read_to_string(path).unwrap());
        (rule, file.unwrap_or_else(|error| panic!("{}: {error}", rule.id)))
    })
}

fn snapshot(kind: Kind, items: &str) -> Snapshot {
    let items = json::parse(items).unwrap_or_else(|error| panic!("{error} in {items}"));
    let mut builder = Snapshot::builder(kind, 1);
    for (key, value) in items.as_object().unwrap() {
        builder.insert(key, value).unwrap();
    }
    builder.build()
}

fn rules_fired(kind: Kind, old: &str, new: &str) -> Vec<String> {
    diff(&snapshot(kind, old), &snapshot(kind, new)).into_iter().map(|change| change.rule).collect()
}

#[test]
fn every_rule_fires_on_its_example() {
    let mut silent = Vec::new();
    for (rule, file) in rule_files() {
        let fired = rules_fired(file.kind, &file.example.old, &file.example.new);
        if !fired.iter().any(|id| id == rule.id) {
            silent.push(format!("{}: got {fired:?}", rule.id));
        }
    }
    assert!(silent.is_empty(), "{silent:#?}");
}

#[test]
fn every_rule_is_silent_on_its_near_misses() {
    let mut noisy = Vec::new();
    for (rule, file) in rule_files() {
        assert!(!file.near_miss.is_empty(), "{} has no near miss", rule.id);
        for miss in &file.near_miss {
            let old = miss.old.as_ref().unwrap_or(&file.example.old);
            if rules_fired(file.kind, old, &miss.new).iter().any(|id| id == rule.id) {
                noisy.push(format!("{}: {}", rule.id, miss.why));
            }
        }
    }
    assert!(noisy.is_empty(), "{noisy:#?}");
}
