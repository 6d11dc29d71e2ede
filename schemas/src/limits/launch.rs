//! Limits on client configs, skill folders and hooks.

use std::time::Duration;

/// How many folders deep a skill may lie under a client's skills folder and still be found.
pub const SKILL_FOLDER_DEPTH: usize = 4;

/// How long a hook may work before it refuses. Clients let a call through when a hook times out, so this is shorter
/// than [`HOOK_TIMEOUT`].
pub const HOOK_DEADLINE: Duration = Duration::from_secs(20);

/// The timeout that `hook install` gives the client.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(30);

/// How many levels of `sh -c` and the like a hook reads in a shell command. A deeper one is refused.
pub const SHELL_NESTING: usize = 8;

/// The longest shell command that a hook parses, in bytes. A longer one is refused if it mentions MCP or a package runner.
pub const SHELL_BYTES: usize = 256 * 1024;

/// The most servers in one client config.
pub const CONFIG_SERVERS: usize = 1000;

/// The longest front matter that a hook reads for a skill's name, in bytes.
pub const FRONT_MATTER_BYTES: usize = 256 * 1024;
