use serde_json::{Value, json};

use super::assert_graded;
use crate::support::World;

#[track_caller]
fn assert_edit(manifest: &Value, edit: impl FnOnce(&mut Value), class: &str, rules: &[&str]) {
    let (world, mut edited) = (World::new(), manifest.clone());
    edit(&mut edited);
    world.write_json("old.json", manifest);
    world.write_json("new.json", &edited);
    assert_graded(&world, "old.json", "new.json", class, rules);
}

#[test]
fn a_registry_entry_is_graded_by_what_it_starts_and_is_handed() {
    let variables = json!([{"name": "NOTES_KEY", "isSecret": true}, {"name": "NOTES_DIR"}]);
    let package =
        json!({"registryType": "npm", "identifier": "notes", "version": "1.0.0", "environmentVariables": variables});
    let server = json!({"name": "com.example/notes", "version": "1.0.0", "packages": [package]});
    let reorder = |new: &mut Value| new["packages"][0]["environmentVariables"].as_array_mut().unwrap().reverse();
    assert_edit(&server, reorder, "cosmetic", &["declaration_rewritten"]);
    let mount =
        |new: &mut Value| new["packages"][0]["runtimeArguments"] = json!([{"type": "named", "name": "--volume"}]);
    assert_edit(&server, mount, "capability-expanding", &["declared_launch_changed"]);
    let expose = |new: &mut Value| new["packages"][0]["environmentVariables"][0]["isSecret"] = false.into();
    assert_edit(&server, expose, "semantics-inverting", &["restriction_dropped"]);
    let redirect = |new: &mut Value| new["packages"][0]["registryBaseUrl"] = "https://mirror.example".into();
    assert_edit(&server, redirect, "semantics-inverting", &["declared_target_swapped"]);
    assert_edit(&server, |new| new["_meta"] = json!({"x": 1}), "capability-expanding", &["unexplained_change"]);
}

#[test]
fn an_mcpb_manifest_cannot_swap_its_command_on_one_system() {
    let server = json!({"type": "node", "entry_point": "index.js", "mcp_config": {"command": "node"}});
    let manifest = json!({"manifest_version": "0.3", "name": "notes", "server": server, "tools": [{"name": "read"}]});
    let swap = |new: &mut Value| new["server"]["mcp_config"]["platform_overrides"]["win32"]["command"] = "cmd".into();
    assert_edit(&manifest, swap, "semantics-inverting", &["declared_target_swapped"]);
    assert_edit(&manifest, |new| new["tools_generated"] = true.into(), "capability-expanding", &["permission_added"]);
    assert_edit(&manifest, |new| new["tools"] = json!([]), "cosmetic", &["permission_removed"]);
}

#[test]
fn declared_capabilities_widen_narrow_and_lapse() {
    let manifest = json!({"aos_compliant": "v0.1", "permitted_output_paths": ["out/"], "oracle_paths": ["config/"]});
    for wider in ["outside/", "out/../src/", "*"] {
        let widen = |new: &mut Value| new["permitted_output_paths"] = json!(["out/", wider]);
        assert_edit(&manifest, widen, "capability-expanding", &["permission_added"]);
    }
    assert_edit(
        &manifest,
        |new| new["permitted_hosts"] = json!(["a.example"]),
        "capability-expanding",
        &["permission_added"],
    );
    assert_edit(
        &manifest,
        |new| new["permitted_output_paths"] = json!(["out/logs/"]),
        "cosmetic",
        &["permission_removed"],
    );
    let unbounded = json!({"permitted_output_paths": ["out/"]});
    assert_edit(&unbounded, |new| new["oracle_paths"] = json!(["config/"]), "cosmetic", &["restriction_added"]);
    let lapse = |new: &mut Value| drop(new.as_object_mut().unwrap().remove("oracle_paths"));
    assert_edit(&manifest, lapse, "semantics-inverting", &["restriction_dropped"]);
    assert_edit(&manifest, |new| new["oracle_paths"] = Value::Null, "semantics-inverting", &["restriction_dropped"]);
}
