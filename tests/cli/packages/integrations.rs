//! The pre-commit hook and the GitHub Action.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::{BINARY, Run, World, ci_tool, repository};

const SKILL: &str = ".claude/skills/notes/SKILL.md";

fn git(world: &World, folder: &Path, words: &str) -> Run {
    let identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
    let mut command = world.program("git");
    Run::of(command.current_dir(folder).args(identity).args(words.split(' ')))
}

fn commit(world: &World, folder: &Path) -> Run {
    git(world, folder, "add --all").expect(0);
    git(world, folder, "commit --message change")
}

/// A repository with one approved skill, committed.
fn project() -> World {
    let world = World::with_ledger();
    world.write(SKILL, "---\nname: notes\nallowed-tools: Read\n---\nSort the notes.\n");
    world.run(["approve", "--yes"]).expect(0);
    git(&world, &world.project(), "init").expect(0);
    commit(&world, &world.project()).expect(0);
    world
}

fn widen_skill(world: &World) {
    world.write(SKILL, "---\nname: notes\nallowed-tools: Read Bash\n---\nSort the notes.\n");
}

/// The hook with `language: rust` would build the whole product again, so this runs its twin.
#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_stops_a_commit_that_widens_a_skill() {
    let world = project();
    let provider = world.home().join("hooks");
    fs::create_dir(&provider).unwrap();
    fs::copy(repository(".pre-commit-hooks.yaml"), provider.join(".pre-commit-hooks.yaml")).unwrap();
    git(&world, &provider, "init").expect(0);
    commit(&world, &provider).expect(0);
    let revision = git(&world, &provider, "rev-parse HEAD").stdout;
    let config = format!("repos:\n- repo: {provider:?}\n  rev: {revision}  hooks:\n  - id: countersign-system\n");
    world.write(".pre-commit-config.yaml", config);
    Run::of(world.program(ci_tool("packaging/bin/pre-commit")).arg("install")).expect(0);

    commit(&world, &world.project()).expect(0).says("Passed");
    widen_skill(&world);
    let stopped = commit(&world, &world.project()).expect(1).says("Bash");
    world.run_suggested(&stopped, "Next:", &["--yes"]).expect(0);
    commit(&world, &world.project()).expect(0);
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_documented_workflow() {
    let world = World::new();
    git(&world, &world.project(), "init").expect(0);
    // It checks the inputs only of an action that it can read.
    world.write("countersign/action.yml", fs::read(repository("action.yml")).unwrap());
    let page = fs::read_to_string(repository("docs/ci.md")).unwrap();
    let workflow = page.split("```yaml\n").find(|block| block.contains("jobs:")).unwrap().split("```").next().unwrap();
    let lint = |workflow: &str| {
        world.write(".github/workflows/countersign.yml", workflow.replace("OWNER/countersign@COMMIT", "./countersign"));
        Run::of(&mut world.program(ci_tool("bin/actionlint")))
    };
    lint(workflow).expect(0);
    lint(&workflow.replace(" root:", " pin:")).expect(1).says("\"root\"");
}

/// Runs the Action's main step as the runner would, and returns the summary and the outputs too.
fn run_action(world: &World, root: &str, base: &str) -> (Run, String, String) {
    let runner = tempfile::tempdir().unwrap();
    let [summary, outputs] = ["summary", "outputs"].map(|name| runner.path().join(name));
    let mut command = world.program("bash");
    command.arg(repository("action/check.sh")).env("RUNNER_TEMP", world.home());
    command.env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_OUTPUT", &outputs);
    let run = Run::of(command.env("INPUT_BINARY", BINARY).env("COUNTERSIGN_ROOT", root).env("INPUT_BASE", base));
    (run, fs::read_to_string(summary).unwrap_or_default(), fs::read_to_string(outputs).unwrap())
}

#[test]
#[ignore = "needs bash"]
fn the_action_passes_blocks_and_trusts_only_its_pin() {
    let world = project();
    let report = world.run(["verify", "--format", "json"]).expect(0).json("verify");
    let root = report["ledger"].as_str().unwrap();
    run_action(&world, root, "HEAD").0.expect(0);
    run_action(&world, root, &"0".repeat(40)).0.expect(0);
    run_action(&world, root, &"1".repeat(40)).0.expect(2);
    run_action(&world, "", "HEAD").0.expect(3).says("'root' is empty");

    widen_skill(&world);
    let (run, summary, outputs) = run_action(&world, root, "HEAD");
    run.expect(1);
    assert!(summary.contains("Bash") && outputs.contains("exit-code=1"), "{summary}\n{outputs}");
    let sarif = fs::read(outputs.lines().find_map(|line| line.strip_prefix("sarif=")).unwrap()).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&sarif).unwrap()["runs"][0]["results"][0]["ruleId"],
        "skill_tool_allowed"
    );

    // A pull request that drops a revocation still verifies by itself.
    git(&world, &world.project(), "checkout .").expect(0);
    world.run(["revoke", "notes", "--note", "unsafe"]).expect(0);
    commit(&world, &world.project()).expect(0);
    git(&world, &world.project(), "revert --no-edit HEAD").expect(0);
    run_action(&world, root, "HEAD").0.expect(0);
    run_action(&world, root, "HEAD~1").0.expect(3);

    // So does one that brings a ledger of its own.
    run_action(&project(), root, "").0.expect(3);
}
