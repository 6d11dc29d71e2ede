#!/usr/bin/env bash
# Usage: fuzz/run.sh SECONDS [TARGET...]
# Fuzzes each target, or all of them, for SECONDS. Needs stable Rust and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:?usage: fuzz/run.sh SECONDS [TARGET...]}
shift

# The same versions as the product.
cp ../Cargo.lock .
# With an explicit target, build scripts are not instrumented.
host=$(rustc -vV | sed -n 's/^host: //p')
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module $coverage-level=3 $coverage-inline-8bit-counters $coverage-pc-table" \
  cargo build --target "$host" --target-dir target

[ $# -gt 0 ] || set -- fuzz_targets/*.rs
mkdir -p artifacts
status=0
for file; do
  target=$(basename "$file" .rs)
  echo "== $target"
  "target/$host/debug/$target" "corpus/$target" -max_total_time="$seconds" -max_len=8192 -timeout=60 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="artifacts/$target-" || status=1
done
exit "$status"
