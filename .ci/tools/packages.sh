# shellcheck shell=bash source=.ci/lib.sh
# The package managers that `countersign install` wraps, and the checkers of the pre-commit hook and the Action.
source "$(dirname "$0")/../lib.sh"

python_env packaging pip==26.3.1 uv==0.13.15 pre-commit==4.7.0
node_env pnpm pnpm@10.34.0
node_env npm-12 npm@12.2.3

actionlint_version=1.7.12
if [ ! -x "$CI_TOOLS/bin/actionlint" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$CI_TOOLS/actionlint" --channel conda-forge "actionlint=$actionlint_version"
    ln -sf "$CI_TOOLS/actionlint/bin/actionlint" "$CI_TOOLS/bin/actionlint"
  else
    debian_program go golang-go
    GOBIN="$CI_TOOLS/bin" go install "github.com/rhysd/actionlint/cmd/actionlint@v$actionlint_version"
  fi
fi
