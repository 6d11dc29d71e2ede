//! A project in git, on several machines.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Run, World, tool};

/// Each release has one more tool than the last, so a later one never passes for an earlier one.
pub fn release(number: usize) -> Value {
    json!({"tools": Vec::from_iter((0..number).map(|index| tool(&format!("read_{index}"), "Reads a note.")))})
}

/// The commands of these tests, each given as one string of plain words.
pub trait Teammate {
    fn cs(&self, words: &str) -> Run;
    fn git(&self, words: &str) -> Run;
    fn commit(&self);
    fn merge(&self, other: &World);
    fn ledger_id(&self) -> String;
    /// Returns the id of the entry.
    fn sign(&self, subject: &str, number: usize) -> String;
    fn serve(&self, subject: &str, number: usize) -> Run;
    fn entry_file(&self, id: &str) -> PathBuf;
    fn log_files(&self) -> Vec<PathBuf>;
    /// A clone on a new machine that has pinned nothing.
    fn git_clone(&self) -> World;
    fn pinned_clone(&self) -> World;
    /// A clone on the machine of a new signer.
    fn recruit(&self, person: &str, role: &str) -> World;
}

/// A committed ledger in which release 1 of `notes` is approved.
pub fn project() -> World {
    let world = World::with_ledger();
    world.git("init -q -b main");
    world.sign("notes", 1);
    world.commit();
    world
}

fn git_with<'a>(world: &World, args: impl IntoIterator<Item = &'a str>) -> Run {
    let identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid", "-c", "gc.auto=0"];
    Run::of(world.program("git").args(identity).args(args)).expect(0)
}

impl Teammate for World {
    fn cs(&self, words: &str) -> Run {
        self.run(words.split(' '))
    }

    fn git(&self, words: &str) -> Run {
        git_with(self, words.split(' '))
    }

    fn commit(&self) {
        self.git("add -A .countersign");
        self.git("commit -q -m ledger");
    }

    fn merge(&self, other: &World) {
        git_with(self, ["pull", "-q", "--no-rebase", "--no-edit", other.project().to_str().unwrap(), "HEAD"]);
    }

    fn ledger_id(&self) -> String {
        let report: Value = serde_json::from_str(&self.cs("verify --format json").stdout).unwrap();
        report["ledger"].as_str().unwrap().to_owned()
    }

    fn sign(&self, subject: &str, number: usize) -> String {
        self.write_json("served.json", &release(number));
        let run = self.cs(&format!("approve {subject} served.json --yes --format json")).expect(0);
        serde_json::from_str::<Value>(&run.stdout).unwrap()["results"][0]["entry"].as_str().unwrap().to_owned()
    }

    fn serve(&self, subject: &str, number: usize) -> Run {
        self.check(subject, &release(number), &[])
    }

    fn entry_file(&self, id: &str) -> PathBuf {
        self.project().join(format!(".countersign/log/{}.json", id.trim_start_matches("sha256:")))
    }

    fn log_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.project().join(".countersign/log")).into_iter().flatten();
        files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
            .collect()
    }

    fn git_clone(&self) -> World {
        let clone = World::new();
        git_with(&clone, ["clone", "-q", self.project().to_str().unwrap(), "."]);
        clone
    }

    fn pinned_clone(&self) -> World {
        let clone = self.git_clone();
        clone.run(["trust", &self.ledger_id()]).expect(0);
        clone
    }

    fn recruit(&self, person: &str, role: &str) -> World {
        let clone = self.pinned_clone();
        self.write("new.pub", clone.cs("signer keygen --no-passphrase").expect(0).stdout);
        self.cs(&format!("signer add {person} new.pub --role {role}")).expect(0);
        self.commit();
        clone.merge(self);
        clone
    }
}
