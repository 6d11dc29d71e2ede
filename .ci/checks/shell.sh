# shellcheck shell=bash
set -euo pipefail
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
