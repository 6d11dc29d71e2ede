#![no_main]

use countersign_fuzz::{run, write_seeds};

libfuzzer_sys::fuzz_target!(init: write_seeds("hook"), |data: &[u8]| run("hook", data));
