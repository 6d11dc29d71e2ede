//! `watch`, and the kind `document`.

mod documents;
mod remote;
mod schedule;
mod specification;
mod walking;

use serde_json::Value;

use crate::support::{Run, World};

/// Writes `content` to `file`, and watches it every quarter.
fn watch(world: &World, name: &str, file: &str, content: impl AsRef<[u8]>) -> Run {
    world.write(file, content);
    world.run(["watch", "add", name, file, "--every", "quarter"]).expect(0)
}

/// The report of a walk that ends with `code`.
fn walk(world: &World, options: &[&str], code: i32) -> Value {
    world.run(["watch", "walk", "--format", "json"].iter().chain(options)).expect(code).json("watch-walk")
}

fn signed_walks(world: &World) -> usize {
    let history = world.run(["watch", "history", "--format", "json"]).expect(0).json("watch-history");
    history["walks"].as_array().unwrap().len()
}

/// All that the ledger's files hold.
fn ledger_text(world: &World) -> String {
    let folders = ["log", "snapshots"].map(|folder| world.project().join(".countersign").join(folder));
    let files = folders.iter().filter_map(|folder| std::fs::read_dir(folder).ok()).flatten();
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}
