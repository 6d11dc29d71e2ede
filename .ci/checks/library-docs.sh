# shellcheck shell=bash
set -euo pipefail
RUSTDOCFLAGS='-D warnings' cargo doc --workspace --lib --no-deps --locked
