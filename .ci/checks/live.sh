# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

# The SDK servers and client that the tests run, and two files that no workspace target includes.
"$CI_TOOLS/python-lint/bin/ruff" check --quiet --no-cache --line-length 120 --select E,F,B,ANN tests/sdk
for script in tests/sdk/*.cjs; do node --check "$script"; done
rustfmt --check --edition 2024 tests/sdk/rmcp/src/main.rs tests/cli/live/mock/bridge.rs
