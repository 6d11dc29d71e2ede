//! Properties that hold for any input. The seed is fixed; `PROPTEST_CASES` sets how many cases run.

use std::cell::Cell;

use countersign_classify::{diff, patch};
use countersign_schemas::Change;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{assert_no_wider, catalog, check_against_validator, generate, passes, schema_changes};

fn for_all<S: Strategy>(strategy: S, test: impl Fn(S::Value)) -> u32 {
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };

    let outcome = TestRunner::new(config).run(&strategy, |case| {
        test(case);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    cases
}

#[test]
fn a_snapshot_against_itself_is_silent() {
    for_all(generate::items(), |items| assert_eq!(diff(&catalog(&items), &catalog(&items)), []));
}

#[test]
fn every_item_that_differs_yields_a_change() {
    for_all((generate::items(), generate::items()), |(old, new)| {
        let changes = diff(&catalog(&old), &catalog(&new));
        assert_eq!(changes.is_empty(), catalog(&old).fingerprint() == catalog(&new).fingerprint());
        for (key, value) in new.as_object().unwrap() {
            assert_eq!(old.get(key) != Some(value), changes.iter().any(|change| change.item == *key), "{key}");
        }
    });
}

#[test]
fn the_patch_turns_old_into_new() {
    for_all((generate::items(), generate::items()), |(mut old, new)| {
        let operations: json_patch::Patch = serde_json::from_value(patch(&catalog(&old), &catalog(&new))).unwrap();
        json_patch::patch(&mut old, &operations).unwrap();
        assert_eq!(old, new);
    });
}

#[test]
fn a_schema_proven_no_wider_accepts_nothing_new() {
    let (values, cleared) = (generate::values(), Cell::new(0));
    let cases = for_all(generate::edited_schema(), |(old, new)| {
        for (old, new) in [(&old, &new), (&new, &old)] {
            cleared.set(cleared.get() + u32::from(check_against_validator(old, new, &values)));
        }
    });
    assert!(cleared.get() > cases / 3, "only {} pairs were cleared, too few to show anything", cleared.get());
}

/// Strictly, an open object that drops a property accepts more under that name. Nothing else may ride on that.
#[test]
fn a_removed_parameter_excuses_only_values_that_use_it() {
    let values = generate::values();
    for_all((generate::edited_schema(), generate::schema()), |((mut old, mut new), dropped)| {
        if !old["properties"].is_object() || !new["properties"].is_object() {
            (old["properties"], new["properties"]) = (json!({"a": {}}), json!({"a": {}}));
        }
        old["properties"]["z"] = dropped;
        let changes = schema_changes(&old, &new);
        let is_the_removal = |change: &&Change| change.pointer == "/inputSchema/properties/z";
        let rest: Vec<_> = changes.iter().filter(|change| !is_the_removal(change)).cloned().collect();
        if passes(&rest) {
            assert_no_wider(&old, &new, &values, &changes);
        }
    });
}

#[test]
fn unrelated_schemas_are_never_wrongly_cleared() {
    let values = generate::values();
    for_all((generate::schema(), generate::schema()), |(old, new)| {
        check_against_validator(&old, &new, &values);
    });
}

#[test]
fn every_change_to_a_schema_points_at_its_own_values() {
    // These hold keys, or a member of an unknown keyword that has also moved.
    const INDIRECT: [&str; 3] = ["schema_names_added", "field_holds_prose", "unexplained_change"];
    for_all(generate::edited_schema(), |(old, new)| {
        for change in schema_changes(&old, &new).iter().filter(|change| !INDIRECT.contains(&change.rule.as_str())) {
            let pointer = change.pointer.strip_prefix("/inputSchema").unwrap();
            let is_at =
                |schema: &Value, value: &Option<Value>| value.is_some() && schema.pointer(pointer) == value.as_ref();
            assert!(is_at(&new, &change.after) || is_at(&old, &change.before), "{change:?}");
        }
    });
}
