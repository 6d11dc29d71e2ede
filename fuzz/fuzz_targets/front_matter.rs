#![no_main]

use countersign_fuzz::{run, write_seeds};

libfuzzer_sys::fuzz_target!(init: write_seeds("front_matter"), |data: &[u8]| run("front_matter", data));
