# shellcheck shell=bash source=.ci/lib.sh
source "$(dirname "$0")/../lib.sh"

# The official MCP SDKs. Each first major version speaks the legacy era alone, and each second speaks both.
node_env mcp-typescript @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/server@2.6.0 \
  @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/node@2.1.2 zod@4.6.7
python_env mcp-python-1 mcp==1.30.0
python_env mcp-python-2 mcp==2.4.1
cargo build --quiet --locked --manifest-path "$(dirname "$0")/../../tests/sdk/rmcp/Cargo.toml" \
  --target-dir "$CI_TOOLS/mcp-rust"

debian_program openssl openssl
if [ "$(uname)" = Linux ]; then debian_program ip iproute2; fi
