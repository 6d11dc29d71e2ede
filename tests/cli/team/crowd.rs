//! Many processes at once, and machines that can write nothing.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::SystemTime,
};

use super::clones::{Teammate, project, release};
use crate::support::{Run, World};

/// Starts them all before it waits for any.
fn at_once(world: &World, lines: impl Iterator<Item = String>) -> Vec<Run> {
    let start = |line: String| {
        let mut command = world.command(line.split(' '));
        (command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(), command)
    };
    let started: Vec<_> = lines.map(start).collect();
    started.into_iter().map(|(child, command)| Run::from_output(&command, child.wait_with_output().unwrap())).collect()
}

#[test]
fn thirty_two_writers_and_thirty_two_readers_all_succeed() {
    let world = project();
    for number in 0..32 {
        world.write_json(format!("{number}.json"), &release(number + 1));
    }
    let readers = ["check notes 0.json", "log", "verify", "status"];
    let lines = (0..32).flat_map(|number| {
        let subject = if number % 2 == 0 { "shared".into() } else { format!("own-{number}") };
        [format!("approve {subject} {number}.json --yes"), readers[number % 4].to_owned()]
    });
    at_once(&world, lines).into_iter().for_each(|run| drop(run.expect(0)));
    assert_eq!(world.cs("verify --format json").expect(0).json("verify")["entries"], 34);
    let status = world.cs("status --format json").expect(0).json("status");
    let subjects = status["subjects"].as_array().unwrap();
    assert_eq!(subjects.len(), 18);
    assert!(subjects.iter().all(|subject| subject["live"].as_array().unwrap().len() == 1), "{status:#}");
}

#[test]
fn racing_inits_make_one_ledger_and_racing_admins_one_chain() {
    let world = World::new();
    let inits = at_once(&world, (0..8).map(|_| "init --name maintainer --no-passphrase".into()));
    assert_eq!(inits.iter().filter(|run| run.code == Some(0)).count(), 1, "{inits:#?}");
    for number in 0..8u8 {
        let key = countersign_ledger::PrivateKey::from_seed(&[number; 32]);
        world.write(format!("{number}.pub"), countersign_ledger::Signer::public_key(&key).to_string());
    }
    let adds = (0..8).map(|number| format!("signer add person-{number} {number}.pub --role approver"));
    at_once(&world, adds).into_iter().for_each(|run| drop(run.expect(0)));
    assert_eq!(world.cs("verify --format json").expect(0).json("verify")["entries"], 9);
}

fn tree(path: &Path) -> Vec<(PathBuf, SystemTime)> {
    let below = fs::read_dir(path).into_iter().flatten().flat_map(|file| tree(&file.unwrap().path()));
    below.chain([(path.to_owned(), path.metadata().unwrap().modified().unwrap())]).collect()
}

#[test]
fn a_read_only_checkout_and_home_can_check_and_verify() {
    let origin = project();
    origin.sign("files", 1);
    origin.cs("revoke files --note leaks").expect(0);
    origin.commit();
    let (world, id) = (origin.git_clone(), origin.ledger_id());
    world.write_json("served.json", &release(1));
    let before = tree(&world.project());
    let writable = Vec::from_iter(before.iter().map(|(path, _)| (path, path.metadata().unwrap().permissions())));
    for (path, mut permissions) in writable.clone() {
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    // Permissions do not bind root, but nobody can make a folder under a file.
    let home = world.project().join("served.json/home");
    for (line, code) in [("check notes served.json", 0), ("check files served.json", 1), ("verify", 0), ("log", 0)] {
        Run::of(world.command(line.split(' ')).env("COUNTERSIGN_ROOT", &id).env("COUNTERSIGN_HOME", &home))
            .expect(code);
    }
    assert_eq!(tree(&world.project()), before);
    writable.into_iter().for_each(|(path, permissions)| fs::set_permissions(path, permissions).unwrap());
}
