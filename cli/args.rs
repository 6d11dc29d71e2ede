//! The top of the command line.

use crate::{commands::Command, output::Format};

/// Approve MCP servers and agent skills in a signed ledger, and block what changes afterwards.
#[derive(Debug, clap::Parser)]
#[command(name = "countersign", version, after_help = AFTER_HELP, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// How to report. Every report has text and json; a command's help names any others that it has
    #[arg(long, global = true, value_enum, default_value_t = Format::Text, hide_possible_values = true)]
    pub format: Format,
}

const AFTER_HELP: &str = "\
Example:
  countersign init
  countersign approve notes notes-1.0.json
  countersign check notes notes-1.1.json

Exit codes:
  0  passes   1  blocked   2  could not check   3  the ledger is not pinned, or fails verification

Environment:
  COUNTERSIGN_DIR   the ledger (default: the nearest .countersign upward)
  COUNTERSIGN_HOME  your keys, pins and caches (default: the platform's folders)
  COUNTERSIGN_KEY   the key that signs
  COUNTERSIGN_ROOT  the ledger id to trust, in place of a pin";
