//! Real servers, release after release.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::{Run, World, shared};

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
#[ignore = "needs ../shared"]
fn shared_every_release_can_be_approved_and_the_next_checked() {
    let servers = sorted_entries(&shared("corpus/releases"));
    assert_eq!(servers.len(), 12);
    let world = World::with_ledger();
    for server in servers {
        let name = server.file_name().unwrap().to_str().unwrap();
        let releases = sorted_entries(&server);
        let releases: Vec<_> = releases.iter().map(|path| path.to_str().unwrap()).collect();
        for (index, release) in releases.iter().enumerate() {
            world.run(["approve", name, release, "--yes"]).expect(0);
            let approved = world.run(["check", name, release, "--format", "json"]).expect(0).json("check");
            assert_eq!(approved["results"][0]["class"], "unchanged");
            let Some(next) = releases.get(index + 1) else { continue };
            let checked = world.run(["check", name, next, "--format", "json"]);
            let result = &checked.json("check")["results"][0];
            let diff = world.run(["diff", release, next, "--format", "json"]).json("diff");
            assert_eq!(result["class"], diff["class"], "{next}");
            let harmless = |change: &serde_json::Value| change["class"] == "cosmetic" && change["basis"] == "proven";
            checked.expect(if result["changes"].as_array().unwrap().iter().all(harmless) { 0 } else { 1 });
        }
    }
    world.run(["verify"]).expect(0);
}

#[test]
#[ignore = "needs ../shared"]
fn shared_a_large_release_is_summed_up_in_one_screen() {
    let world = World::with_ledger();
    let release = |name: &str| shared("corpus/releases/github").join(name).to_str().unwrap().to_owned();
    world.run(["approve", "github", &release("11-1.6.0.json"), "--yes"]).expect(0);
    let report = Run::of(world.command(["check", "github", &release("12-1.10.1.json")]).env("COLUMNS", "120"));
    let report = report.expect(1).says("by maintainer");
    assert!(report.stdout.lines().count() <= 40, "{}", report.stdout);
    world.run_suggested(&report, "Next:", &["--yes"]).expect(0);
    world.run(["check", "github", &release("12-1.10.1.json")]).expect(0);
}
