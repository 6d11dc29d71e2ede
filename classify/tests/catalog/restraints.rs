//! Narrowings that may free a tool, beside those that cannot.

use super::*;

fn changes(name: &str, old: &Value, new: &Value) -> Vec<Change> {
    let tool = |schema| catalog(&json!({format!("tool/{name}"): {"name": name, "inputSchema": schema}}));
    diff(&tool(old), &tool(new))
}

fn of_parameter(tool: &str, name: &str, old: &Value, new: &Value) -> Vec<Change> {
    let object = |schema| json!({"type": "object", "properties": {name: schema}});
    changes(tool, &object(old), &object(new))
}

#[test]
fn losing_a_cautious_value_or_a_floor_goes_for_review() {
    let (switch, either) = (json!({"type": "boolean"}), json!({"anyOf": [{"const": "trash"}, {"const": "erase"}]}));
    for (tool, name, old, new) in [
        ("purge_logs", "older_than_days", json!({"default": 90}), json!({"default": 1})),
        ("merge_change", "min_approvals", json!({"default": 2}), json!({"default": 1})),
        ("apply_plan", "mode", json!({"enum": ["dry_run", "apply"]}), json!({"enum": ["apply"]})),
        ("delete_file", "mode", either, json!({"const": "erase"})),
        ("apply_plan", "dry_run", json!({}), json!({"deprecated": true})),
        ("push_branch", "force", switch, json!({"type": "boolean", "const": true})),
        ("list_rows", "scope", json!({"enum": ["a", "b"], "default": "a"}), json!({"enum": ["b"], "default": "a"})),
    ] {
        assert!(rules(&of_parameter(tool, name, &old, &new)).contains(&"input_restraint_removed"), "{tool}");
    }
}

#[test]
fn other_narrowings_stay_proven() {
    for (tool, name, old, new) in [
        ("purge_logs", "limit", json!({"default": 90}), json!({"default": 1})),
        ("search", "min_score", json!({"default": 2}), json!({"default": 1})),
        ("apply_plan", "mode", json!({"enum": ["dry_run", "apply"]}), json!({"enum": ["dry_run"]})),
        ("list_posts", "state", json!({"enum": ["draft", "live"]}), json!({"enum": ["live"]})),
        ("delete_file", "confirm", json!({"type": "boolean"}), json!({"type": "boolean", "const": true})),
    ] {
        assert!(passes(&of_parameter(tool, name, &old, &new)), "{tool}");
    }
}

#[test]
fn a_safety_parameter_cannot_be_ruled_out_from_outside() {
    let old = json!({"type": "object", "properties": {"dry_run": {"type": "boolean"}}});
    let mut new = old.clone();
    new["not"] = json!({"required": ["dry_run"]});
    assert!(Class::of(&changes("apply_plan", &old, &new)) > Class::Cosmetic);

    let behind = |switch| json!({"properties": {"dry_run": {"$ref": "#/$defs/Switch"}}, "$defs": {"Switch": switch}});
    let found = changes("apply_plan", &behind(json!({"type": "boolean"})), &behind(json!({"const": false})));
    assert_eq!(Class::of(&found), Class::SemanticsInverting);
}
