#!/bin/sh
# Takes the example notes server through four releases. It works in a scratch folder with a scratch home, and removes
# both at the end. Set COUNTERSIGN to a built binary to skip the build.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
if [ -n "${COUNTERSIGN:-}" ]; then
  case $COUNTERSIGN in */*) COUNTERSIGN=$(cd "$(dirname "$COUNTERSIGN")" && pwd)/$(basename "$COUNTERSIGN") ;; esac
elif [ ! -f "$examples/../Cargo.toml" ]; then
  # A release archive has the binary in place of the source.
  COUNTERSIGN=$examples/../countersign
else
  target=${CARGO_TARGET_DIR:-$examples/../target}
  cargo build --locked --manifest-path "$examples/../Cargo.toml" --target-dir "$target"
  COUNTERSIGN=$(cd "$target" && pwd)/debug/countersign
fi

scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/project"
cp "$examples"/notes/*.json "$scratch/project"
cd "$scratch/project"
unset COUNTERSIGN_KEY COUNTERSIGN_ROOT SSH_AUTH_SOCK
export HOME="$scratch/home" COUNTERSIGN_HOME="$scratch/home/countersign" COUNTERSIGN_DIR="$scratch/project/.countersign"

# step EXPECTED_EXIT_CODE CAPTION ARGUMENTS...
step() {
  expected=$1
  printf '\n# %s\n' "$2"
  shift 2
  printf '$ countersign %s\n' "$*"
  code=0
  "$COUNTERSIGN" "$@" || code=$?
  printf '(exit %s)\n' "$code"
  if [ "$code" != "$expected" ]; then
    echo "The tour expected exit $expected." >&2
    exit 1
  fi
}

step 0 'Start a ledger.' init --name maintainer --no-passphrase
step 0 'Approve the first release.' approve notes 1.0.0.json --yes
step 0 'A cosmetic release passes.' check notes 1.0.1.json
step 1 'A release that can do more is blocked...' check notes 1.1.0.json
step 0 '...until someone approves it.' approve notes 1.1.0.json --yes --note 'Export is wanted'
step 1 'A release that drops a promise is blocked, and graded worse.' check notes 2.0.0.json
step 0 'Every approval is signed, and anyone can check that.' verify
