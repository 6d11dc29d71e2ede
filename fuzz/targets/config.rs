#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| _ = (countersign_fuzz::target("config").run)(data));
