//! Runs the example and the near misses in every `rules/<id>.toml`.
#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use countersign_classify::{Rule, diff};
use countersign_schemas::{Kind, Snapshot, Surface, json};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct RuleFile {
    kind: Kind,
    /// What emits the rule, if `diff` does not. That code's own tests run the fixtures.
    via: Option<String>,
    example: Example,
    near_miss: Vec<NearMiss>,
}

#[derive(Deserialize)]
struct Example {
    old: String,
    new: String,
    /// The surfaces that the source of `new` leaves out.
    #[serde(default)]
    not_included: Vec<Surface>,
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

/// An item's `"$text": "..."` stands for a kept text.
fn snapshot(kind: Kind, items: &str, not_included: &[Surface]) -> Snapshot {
    let mut items = json::parse(items).unwrap_or_else(|error| panic!("{error} in {items}"));
    let mut builder = Snapshot::builder(kind, 1);
    for (key, value) in items.as_object_mut().unwrap() {
        if let Some(Value::String(text)) = value.as_object_mut().and_then(|item| item.remove("$text")) {
            value["text"] = builder.keep_text(&text).to_string().into();
        }
        builder.insert(key, value).unwrap();
    }
    not_included.iter().for_each(|&surface| builder.not_included(surface));
    builder.build()
}

fn rules_fired(kind: Kind, old: &str, new: &str, not_included: &[Surface]) -> Vec<String> {
    let changes = diff(&snapshot(kind, old, &[]), &snapshot(kind, new, not_included));
    changes.into_iter().map(|change| change.rule).collect()
}

#[test]
fn every_rule_is_explained_and_has_a_near_miss() {
    for (rule, file) in rule_files() {
        assert!(rule.id.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte)), "{}", rule.id);
        assert!(!file.near_miss.is_empty(), "{} has no near miss", rule.id);
        for sentence in [rule.summary, rule.risk, rule.review] {
            assert!(sentence.ends_with(['.', '?']), "{}: {sentence:?} is no sentence", rule.id);
        }
        assert_eq!(Rule::find(rule.id), Some(rule));
    }
}

#[test]
fn every_rule_fires_on_its_example() {
    let mut silent = Vec::new();
    for (rule, file) in rule_files().filter(|(_, file)| file.via.is_none()) {
        let fired = rules_fired(file.kind, &file.example.old, &file.example.new, &file.example.not_included);
        if !fired.iter().any(|id| id == rule.id) {
            silent.push(format!("{}: got {fired:?}", rule.id));
        }
    }
    assert!(silent.is_empty(), "{silent:#?}");
}

#[test]
fn every_rule_is_silent_on_its_near_misses() {
    let mut noisy = Vec::new();
    for (rule, file) in rule_files().filter(|(_, file)| file.via.is_none()) {
        for miss in &file.near_miss {
            let old = miss.old.as_ref().unwrap_or(&file.example.old);
            if rules_fired(file.kind, old, &miss.new, &[]).iter().any(|id| id == rule.id) {
                noisy.push(format!("{}: {}", rule.id, miss.why));
            }
        }
    }
    assert!(noisy.is_empty(), "{noisy:#?}");
}
