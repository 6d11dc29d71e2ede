//! Writes every target's seeds under `fuzz/corpus`, where libFuzzer starts from.

use std::{fs, io, path::Path};

fn main() -> io::Result<()> {
    for target in countersign_fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
