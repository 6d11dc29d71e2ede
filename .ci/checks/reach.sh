# shellcheck shell=bash
# Lints and type-checks the script that compares `audit` with another scanner.
set -euo pipefail
lint="${CI_TOOLS:?}/python-lint/bin"

"$lint/ruff" check --no-cache benches/reach
"$lint/ruff" format --no-cache --check --line-length 120 benches/reach
"$lint/mypy" --strict --cache-dir /dev/null benches/reach
