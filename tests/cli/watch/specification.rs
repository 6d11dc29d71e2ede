use std::{collections::BTreeSet, fs};

use serde_json::Value;

use super::walk;
use crate::support::{World, shared};

const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

fn schema(revision: &str) -> String {
    shared(&format!("vectors/mcp-schema/{revision}.json")).display().to_string()
}

/// Read from the lines of the file, so that it shares nothing with the product's way of finding them.
fn methods(revision: &str) -> BTreeSet<String> {
    let text = fs::read_to_string(schema(revision)).unwrap();
    let after_key =
        text.split("\"method\": {").skip(1).filter_map(|rest| rest.trim_start().strip_prefix("\"const\": \""));
    after_key.map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

fn changes(old: &str, new: &str) -> Vec<Value> {
    let run = World::new().run(["diff", &schema(old), &schema(new), "--kind", "document", "--format", "json"]);
    run.expect(1).json("diff")["changes"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs ../shared"]
fn shared_a_walk_to_the_stateless_revision_names_what_came_and_went() {
    let world = World::with_ledger();
    world.run(["watch", "add", "spec", &schema("2025-11-25"), "--every", "quarter"]).expect(0);
    let run = world.run(["watch", "walk", "spec", &schema("2026-07-28")]).expect(1);
    let run = run.says("Method `server/discover` was added.").says("Method `initialize` was removed.");
    let run = run.says("Server capability `tasks` was removed.").says("Client capability `extensions` was added.");
    let run = run.says("Field `Result.resultType` was made required.").says("Spec revision targeted: 2025-11-25");
    let run = run.never_says("`ClientResult.action`").never_says("`Tool._meta` changed");
    world.run_suggested(&run, "Next:", &[]).expect(0);
    assert_eq!(walk(&world, &[], 0)["finding"]["observed_drift"], "None");
    world
        .run(["watch", "history", "--format", "markdown"])
        .expect(0)
        .says("- `` Method `server/discover` was added. ``")
        .says("methods removed: initialize,");
}

#[test]
#[ignore = "needs ../shared"]
fn shared_every_pair_of_revisions_names_exactly_the_methods_that_differ() {
    for old in REVISIONS {
        for new in REVISIONS.into_iter().filter(|new| *new != old) {
            let changes = changes(old, new);
            let named = |rule: &str, side: &str| -> BTreeSet<String> {
                let of_rule = changes.iter().filter(|change| change["rule"] == rule);
                of_rule.map(|change| change[side].as_str().unwrap().to_owned()).collect()
            };
            assert_eq!(named("protocol_method_added", "after"), &methods(new) - &methods(old), "{old} to {new}");
            assert_eq!(named("protocol_method_removed", "before"), &methods(old) - &methods(new), "{old} to {new}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_each_revision_names_its_new_fields_and_not_those_that_only_moved() {
    let expected = [
        ["Server capability `completions` was added.", "Field `Tool.annotations` was added."],
        ["Client capability `elicitation` was added.", "Field `Tool.outputSchema` was added."],
        ["Server capability `tasks` was added.", "Field `CallToolRequest.params.task` was added."],
    ];
    for (pair, sentences) in REVISIONS.windows(2).zip(expected) {
        let changes = changes(pair[0], pair[1]);
        let says = |sentence: &str| changes.iter().any(|change| change["message"] == sentence);
        assert!(sentences.into_iter().all(says), "{pair:?}");
        assert!(!says("Field `CallToolRequest.params.name` was removed."), "{pair:?}");
    }
}
