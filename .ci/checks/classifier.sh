#!/usr/bin/env bash
# The classifier's scores on the labelled cases must not fall under their floors.
set -euo pipefail

corpus=../shared/corpus
if [ ! -d "$corpus" ]; then
  echo "$corpus is missing: the classifier is not scored"
  exit 0
fi

score() { cargo run --quiet --locked -p countersign-classify --example score -- "$@"; }
score "$corpus/real.jsonl" --require 80,40,85
score "$corpus/edits.jsonl" --require 65,30,75
