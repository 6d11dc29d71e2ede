//! Links the binary at a fixed address on Linux.
//!
//! A hook runs before every tool call, and relocating some 39,000 pointers in the tables of our dependencies took longer
//! than its decision. The heap, the stack and the shared libraries are still placed at random. Build with
//! `COUNTERSIGN_PIE=1` to have the executable placed at random too.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=COUNTERSIGN_PIE");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_dynamic_glibc =
        target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static");
    if is_dynamic_glibc && env::var_os("COUNTERSIGN_PIE").is_none() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
