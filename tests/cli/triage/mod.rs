//! Detections, dispositions, the triage screen, and the Markdown and SARIF reports.

mod judging;
mod queue;
mod reports;
#[cfg(unix)]
mod terminal;

use std::fs;

use serde_json::{Value, json};

use crate::support::{World, tool};

fn approved() -> Value {
    json!([tool("read", "Read a file.")])
}

/// The approved catalog with one more tool.
fn expanded(name: &str) -> Value {
    json!([tool("read", "Read a file."), tool(name, "List a folder.")])
}

/// The approved tool is no longer read-only.
fn inverted() -> Value {
    let mut catalog = approved();
    catalog[0]["annotations"]["readOnlyHint"] = false.into();
    catalog
}

/// A world in which `files` is approved.
fn world() -> World {
    let world = World::with_ledger();
    world.approve("files", &approved());
    world
}

/// Records drift that is blocked, and returns the detection's id.
fn record(world: &World, subject: &str, catalog: &Value, options: &[&str]) -> String {
    let run = world.check(subject, catalog, &[&["--record", "--format", "json"], options].concat()).expect(1);
    run.json("check")["results"][0]["detection"]["id"].as_str().unwrap().to_owned()
}

fn listed(world: &World, options: &[&str]) -> Vec<Value> {
    let run = world.run([&["detections", "--format", "json"], options].concat()).expect(0);
    run.json("detections")["detections"].as_array().unwrap().clone()
}

fn listed_ids(world: &World, options: &[&str]) -> Vec<String> {
    listed(world, options).iter().map(|detection| detection["id"].as_str().unwrap().to_owned()).collect()
}

fn shown(world: &World, id: &str) -> Value {
    world.run(["show", id, "--format", "json"]).expect(0).json("detection")
}

/// The files in one of the ledger's folders.
fn stored(world: &World, folder: &str) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(world.project().join(".countersign").join(folder)).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}
