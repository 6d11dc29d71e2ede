# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

debian_program strace strace
debian_program jq jq
debian_program script bsdutils
