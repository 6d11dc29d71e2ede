//! `approve` and its flags.

use std::fs;

use countersign_ledger::{Approve, Home, Ledger, PrivateKey, Statement};
use serde_json::{Value, json};

use crate::support::{World, tool};

fn first() -> Value {
    json!([tool("read", "Read a file."), tool("list", "List a folder.")])
}

/// `read` gains a parameter, and `stat` is new.
fn second() -> Value {
    let mut catalog =
        json!([tool("read", "Read a file."), tool("list", "List a folder."), tool("stat", "Give a file's size.")]);
    catalog[0]["inputSchema"]["properties"]["host"] = json!({"type": "string", "description": "Where to read it"});
    catalog
}

fn entries(world: &World) -> usize {
    fs::read_dir(world.project().join(".countersign/log")).unwrap().count()
}

fn approve(world: &World, catalog: &Value, options: &[&str]) -> crate::support::Run {
    world.write_json("next.json", catalog);
    world.run(["approve", "files", "next.json"].iter().chain(options))
}

#[test]
fn it_shows_the_diff_and_signs_that_fingerprint() {
    let world = World::with_ledger();
    world.approve("files", &first()).says("Read a file.").says("takes: path");
    let run = approve(&world, &second(), &["--yes", "--note", "Reviewed", "--format", "json"]).expect(0);
    assert!(run.stderr.contains("tool/stat") && run.stderr.contains("host"), "{}", run.stderr);
    let result = &run.json("approve")["results"][0];
    assert_eq!(result["outcome"], "approved");
    assert_eq!(result["fingerprint"], world.run(["fingerprint", "next.json"]).stdout.trim());
    world.check("files", &second(), &[]).expect(0).says("by maintainer").says("Reviewed");
}

#[test]
fn approving_again_writes_nothing_and_needs_no_yes() {
    let world = World::with_ledger();
    world.approve("files", &first());
    let before = entries(&world);
    approve(&world, &first(), &[]).expect(0).says("Already approved");
    assert_eq!(entries(&world), before);
}

#[test]
fn without_a_terminal_it_shows_everything_and_signs_only_when_told() {
    let world = World::with_ledger();
    let before = entries(&world);
    let asked = approve(&world, &second(), &[]).expect(2).says("Where to read it");
    assert_eq!(entries(&world), before);
    let options: Vec<_> = asked.stderr.split_once("add: ").unwrap().1.split_whitespace().collect();
    approve(&world, &first(), &options).expect(1).says("not the expected");
    assert_eq!(entries(&world), before);
    approve(&world, &second(), &options).expect(0);
    assert_eq!(entries(&world), before + 1);
}

#[test]
fn without_a_terminal_a_bare_approve_names_the_command_for_each_subject_in_turn() {
    let world = World::with_ledger();
    world.write_json(".mcp.json", &json!({"mcpServers": {"one": {"command": "one"}, "two": {"command": "two"}}}));
    for _ in 0..2 {
        let asked = world.run(["approve"]).expect(2);
        world.run_suggested(&asked, "hint: to sign what is shown above, run:", &[]).expect(0);
    }
    world.run(["check"]).expect(0);
}

#[test]
fn an_expired_approval_blocks_and_status_names_the_command_that_renews_it() {
    let world = World::with_ledger();
    world.approve("files", &second());
    let home = Home::new(world.countersign_home());
    let ledger = Ledger::open(&world.project().join(Ledger::FOLDER), &home, None).unwrap();
    let snapshot = countersign_capture::catalog::read(&first().to_string()).unwrap();
    let mut vote = Approve::new("files", &snapshot);
    vote.until = Some("2001-02-01T00:00:00Z".parse().unwrap());
    let key = PrivateKey::read(&world.countersign_home().join("keys/signing")).unwrap();
    ledger.append(vec![Statement::Approve(vote)], &[&snapshot], &key, "2001-01-01T00:00:00Z".parse().unwrap()).unwrap();

    let report = world.check("files", &first(), &["--format", "json"]).expect(1).json("check");
    assert_eq!(report["results"][0]["reason"], "expired");
    world.run_suggested(&world.run(["status"]), "To renew it with no expiry:", &["--yes"]).expect(0);
    world.check("files", &first(), &[]).expect(0);
}

#[test]
fn excepted_items_keep_their_approved_value_or_stay_absent() {
    let world = World::with_ledger();
    world.approve("files", &first());
    approve(&world, &second(), &["--yes", "--except", "raed"]).expect(2).says("the nearest is tool/read");
    approve(&world, &second(), &["--yes", "--except", "read"]).expect(0).never_says("host");
    let report = world.check("files", &second(), &["--format", "json"]).expect(1).json("check");
    assert_eq!(report["results"][0]["blocked_items"], json!(["tool/read"]));

    world.run(["approve", "other", "next.json", "--yes", "--except", "tool/stat"]).expect(0);
    let report = world.check("other", &second(), &["--format", "json"]).expect(1).json("check");
    assert_eq!(report["results"][0]["blocked_items"], json!(["tool/stat"]));
}

#[test]
fn keep_leaves_the_earlier_version_approved() {
    for (options, exit) in [(&["--yes"][..], 1), (&["--yes", "--keep"], 0)] {
        let world = World::with_ledger();
        world.approve("files", &second());
        approve(&world, &first(), options).expect(0);
        let report = world.check("files", &second(), &["--format", "json"]).expect(exit).json("check");
        assert_eq!(report["results"][0]["rollback"].is_object(), exit == 1);
    }
}

#[test]
fn until_takes_a_day_in_the_future() {
    let world = World::with_ledger();
    approve(&world, &first(), &["--yes", "--until", "01/02/2999"]).expect(2).says("such as 2027-03-31");
    approve(&world, &first(), &["--yes", "--until", "2001-01-01"]).expect(2).says("expired already");
    approve(&world, &first(), &["--yes", "--until", "2999-01-02"]).expect(0);
    world.run(["status"]).says("until 2999-01-02 23:59 UTC");
}

#[test]
fn approving_again_mends_a_lost_snapshot() {
    let world = World::with_ledger();
    world.approve("files", &first());
    fs::remove_dir_all(world.project().join(".countersign/snapshots")).unwrap();
    world.check("files", &first(), &[]).expect(3);
    world.run(["status"]).expect(3).says("damaged");
    world.approve("files", &first());
    world.check("files", &first(), &[]).expect(0);
}
