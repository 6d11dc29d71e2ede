//! Kills the real binary, or fails its call, at each step that changes a file.

use std::{collections::HashMap, fs};

use super::clones::{Teammate, release};
use crate::support::{BINARY, Run, World};

const INIT: &str = "init --name maintainer --no-passphrase";
const APPROVE: &str = "approve notes next.json --yes";
const FAULTS: [&str; 3] = ["signal=KILL", "error=ENOSPC", "error=EIO"];
const CALLS: &str = "trace=openat,write,fsync,flock,/^(mkdir|rename|link|unlink)(at2?)?$";

fn before_approve() -> World {
    let world = World::with_ledger();
    world.sign("notes", 1);
    // With no cache, every run takes the same steps, and writing the caches is among them.
    fs::remove_dir_all(world.countersign_home().join("cache")).unwrap();
    world.write_json("next.json", &release(2));
    world
}

/// The run, and each call that it made.
fn traced(world: &World, line: &str, fault: Option<String>) -> (Run, Vec<String>) {
    let trace = world.home().join("trace");
    let mut strace = world.program("strace");
    strace.args(["-y", "-e", CALLS, "-o"]).arg(&trace).args(fault.map(|fault| format!("--inject={fault}")));
    let run = Run::of(strace.arg(BINARY).args(line.split(' ')));
    (run, fs::read_to_string(trace).unwrap().lines().map(str::to_owned).collect())
}

/// Runs `line` once for each fault at each step, and returns how many runs that made.
fn at_every_step(setup: fn() -> World, line: &str, afterwards: impl Fn(&World, &Run)) -> usize {
    let (_, calls) = traced(&setup(), line, None);
    let (mut counts, mut runs) = (HashMap::new(), 0);
    for (name, arguments) in calls.iter().filter_map(|call| call.split_once('(')) {
        let nth = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
        if name == "openat" && !arguments.contains("O_CREAT") {
            continue;
        }
        for fault in FAULTS {
            let world = setup();
            println!("{fault} at {name}({arguments}");
            let (run, calls) = traced(&world, line, Some(format!("{name}:{fault}:when={nth}")));
            assert!(matches!(run.code, None | Some(0 | 2)), "{run:?}");
            runs += usize::from(calls.iter().any(|call| call.contains("(INJECTED)") || call.contains("SIGKILL")));
            afterwards(&world, &run);
        }
    }
    runs
}

#[test]
#[ignore = "needs strace"]
fn init_leaves_a_whole_ledger_or_none() {
    let faults = at_every_step(World::new, INIT, |world, run| {
        if world.log_files().is_empty() {
            assert_ne!(run.code, Some(0), "an acknowledged ledger is lost");
            world.cs("verify").expect(2).says("no ledger");
            world.cs(INIT).expect(0);
        }
        world.sign("notes", 1);
        world.cs("verify").expect(0);
    });
    println!("{faults} faults");
    assert!(faults > 90, "only {faults} faults were injected");
}

#[test]
#[ignore = "needs strace"]
fn approve_leaves_a_whole_entry_or_none() {
    let faults = at_every_step(before_approve, APPROVE, |world, run| {
        let is_there = world.log_files().len() == 3;
        assert!(is_there || run.code != Some(0), "an acknowledged entry is lost");
        world.serve("notes", 2).expect(i32::from(!is_there));
        world.cs("verify").expect(0);
        world.cs(APPROVE).expect(0);
        assert_eq!(world.log_files().len(), 3);
    });
    println!("{faults} faults");
    assert!(faults > 45, "only {faults} faults were injected");
}

/// A kill cannot show what a power cut would lose, but the order of the calls does.
#[test]
#[ignore = "needs strace"]
fn the_snapshot_and_then_the_entry_reach_the_disk_before_approve_reports() {
    let (_, calls) = traced(&before_approve(), APPROVE, None);
    let mut calls = calls.iter();
    let steps = ["snapshots", "log"].into_iter().flat_map(|folder| {
        [
            ("fsync(", format!("/{folder}/.tmp-")),
            ("rename", format!("/{folder}/.tmp-")),
            ("fsync(", format!("/{folder}>")),
        ]
    });
    for (call, path) in steps.chain([("write(1", String::new())]) {
        assert!(calls.any(|made| made.starts_with(call) && made.contains(&path)), "no {call} of {path} in its place");
    }
}

#[test]
fn a_disk_that_takes_no_byte_loses_nothing() {
    let world = before_approve();
    let script = format!("trap '' XFSZ; ulimit -f 0; exec countersign {APPROVE}");
    Run::of(world.program("sh").args(["-c", &script])).expect(2).says("cannot write");
    world.cs("verify").expect(0);
    world.serve("notes", 1).expect(0);
    world.serve("notes", 2).expect(1);
}
