# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

python_env python-lint mypy==1.18.2 ruff==0.14.0
