# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
debian_program ssh-keygen openssh-client
debian_program python3 python3
python3 -c 'import ensurepip' 2>/dev/null || debian_program python3-venv python3-venv
debian_program npm npm
debian_program shellcheck shellcheck
python_env python-lint mypy==1.18.2 ruff==0.14.0
