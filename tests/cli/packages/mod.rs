//! Skills, plugins, packages and manifests, and the gates in front of package managers, commits and pull requests.

mod archives;
mod fixtures;
mod integrations;
mod manifests;
mod node;
mod python;
mod registries;
mod server;
mod skills;

use serde_json::Value;

use crate::support::World;

/// The class of a comparison, and the rules that fired, sorted and once each.
fn graded(world: &World, old: &str, new: &str) -> (String, Vec<String>) {
    let report = world.run(["diff", old, new, "--format", "json"]).json("diff");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut rules: Vec<_> = report["changes"].as_array().unwrap().iter().map(|change| text(&change["rule"])).collect();
    rules.sort();
    rules.dedup();
    (text(&report["class"]), rules)
}

#[track_caller]
fn assert_graded(world: &World, old: &str, new: &str, class: &str, rules: &[&str]) {
    let (found_class, found_rules) = graded(world, old, new);
    assert_eq!((found_class.as_str(), found_rules.iter().map(String::as_str).collect()), (class, rules.to_vec()));
}
