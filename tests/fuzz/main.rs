//! Runs every fuzz target on its seeds, on the inputs that once broke it, and on a fixed series of mutations.
#![allow(clippy::unwrap_used)]

mod mutate;
#[path = "../../fuzz/src/targets/mod.rs"]
mod targets;

use std::{env, fs, panic, path::Path};

use mutate::Mutator;
use targets::{TARGETS, Target};

/// Mutations of each target, unless `FUZZ_ROUNDS` says otherwise.
const ROUNDS: usize = 60;

fn accepts(target: &Target, input: &[u8]) -> bool {
    let outcome = panic::catch_unwind(|| (target.run)(input));
    outcome.unwrap_or_else(|_| panic!("`{}` broke on \"{}\"", target.name, input.escape_ascii()))
}

fn in_fuzz_folder(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz").join(path)
}

#[test]
fn every_target_has_a_binary_and_accepts_its_seeds() {
    let manifest = fs::read_to_string(in_fuzz_folder("Cargo.toml")).unwrap();
    for target in TARGETS {
        let binary = format!("fuzz_targets/{}.rs", target.name);
        assert!(manifest.contains(&binary) && in_fuzz_folder(&binary).exists(), "{binary} is missing");
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "`{}` has no seeds", target.name);
        for seed in seeds {
            assert!(accepts(target, &seed), "`{}` refuses its seed \"{}\"", target.name, seed.escape_ascii());
        }
    }
}

#[test]
fn inputs_that_once_broke_a_target_no_longer_do() {
    for file in fs::read_dir(in_fuzz_folder("findings")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        accepts(targets::target(name.split('-').next().unwrap()), &fs::read(file.path()).unwrap());
    }
}

#[test]
fn mutations_of_the_seeds_break_no_invariant() {
    let rounds = env::var("FUZZ_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let survives = |target: &&Target| {
        let mut mutator = Mutator::new((target.seeds)());
        panic::catch_unwind(move || (0..rounds).for_each(|_| _ = accepts(target, &mutator.next_input()))).is_ok()
    };
    let broken: Vec<_> = TARGETS.iter().filter(|target| !survives(target)).map(|target| target.name).collect();
    assert!(broken.is_empty(), "{broken:?}");
}
