use chrono::{Days, NaiveDate};

use super::{signed_walks, walk, watch};
use crate::support::World;

#[test]
fn status_fails_from_the_day_after_a_walk_is_due() {
    let world = World::with_ledger();
    world.run(["watch", "status"]).expect(2).says("nothing is watched");
    world.run(["watch", "walk"]).expect(2).says("nothing is watched");
    watch(&world, "slow", "slow.txt", "one");
    let added = world.run(["watch", "add", "quick", "slow.txt", "--every", "week", "--format", "json"]).expect(0);
    let due: NaiveDate = added.json("watch-add")["due"].as_str().unwrap().parse().unwrap();
    world.run(["watch", "status", "--on", &due.to_string()]).expect(0);
    let late = world.run(["watch", "status", "--on", &(due + Days::new(1)).to_string()]).expect(1);
    let late = late.says("overdue  quick").says("on time  slow");
    world.run_suggested(&late, "Next:", &[]).expect(0);
}

#[test]
fn adding_twice_writes_once_and_removing_keeps_the_history() {
    let world = World::with_ledger();
    watch(&world, "notes", "notes.txt", "one");
    watch(&world, "notes", "notes.txt", "one").says("nothing new to write");
    walk(&world, &[], 0);
    let refused = world.run(["watch", "add", "notes", "notes.txt", "--kind", "catalog"]).expect(2);
    world.run_suggested(&refused, "hint: to start again, run:", &["--format", "json"]).expect(0).json("watch-remove");
    world.run(["watch", "status"]).expect(2);
    assert_eq!(signed_walks(&world), 1);
}

#[test]
fn a_walk_settles_a_watch_that_two_branches_changed() {
    let world = World::with_ledger();
    let git = |args: &[&str]| {
        let mut git = world.program("git");
        crate::support::Run::of(git.args(["-c", "user.name=maintainer", "-c", "user.email=m@example.com"]).args(args))
            .expect(0);
    };
    let commit = || [&["add", "-A"][..], &["commit", "-qm", "Watch"]].map(git);
    watch(&world, "notes", "notes.txt", "one");
    git(&["init", "-qb", "main"]);
    commit();
    for (branch, every) in [("first", "month"), ("second", "week")] {
        git(&["checkout", "-qb", branch, "main"]);
        world.run(["watch", "add", "notes", "notes.txt", "--every", every]).expect(0);
        commit();
    }
    git(&["merge", "-qm", "Merge", "first"]);
    world.run(["watch", "status"]).expect(0).says("every week").says("Two branches");
    walk(&world, &[], 0);
    world.run(["watch", "status"]).expect(0).says("every week").never_says("Two branches");
}
