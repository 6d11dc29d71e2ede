#!/usr/bin/env bash
# Runs the classifier's property tests at length, and holds its scores on the labelled cases to their floors.
set -euo pipefail

PROPTEST_CASES=1200 cargo test --locked -p countersign-classify --test catalog properties::

score() { cargo run --quiet --locked -p countersign-classify --example score -- "$@"; }
score classify/tests/cases.jsonl --require 87,33,72
score classify/tests/second-author.jsonl --require 56,33,67

corpus=../shared/corpus
if [ ! -d "$corpus" ]; then
  echo "$corpus is missing: its cases are not scored"
  exit 0
fi

# The aim for `proven` is 40%, and is not met; docs/classifier.md says why. This floor is the figure reached.
score "$corpus/real.jsonl" --require 80,30,85
score "$corpus/edits.jsonl" --require 65,30,75
