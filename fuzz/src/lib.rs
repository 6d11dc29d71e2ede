//! What libFuzzer's binaries call.

mod targets;

use std::{fs, path::Path};

/// Writes a target's seeds to `fuzz/corpus/NAME`, where libFuzzer starts from.
pub fn write_seeds(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    fs::create_dir_all(&folder).expect("the corpus is writable");
    for (number, seed) in (targets::target(name).seeds)().iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).expect("the corpus is writable");
    }
}

/// Checks one input.
pub fn run(name: &str, data: &[u8]) {
    (targets::target(name).run)(data);
}
