# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

# A real terminal for the triage screen, and GitHub's own Markdown parser for the pull-request report.
debian_program tmux tmux
python_env cmarkgfm cmarkgfm==2025.10.22
