//! Gates inside clients.

mod answer;
mod install;
mod judge;
mod refusal;
mod server;
mod settings;
mod shell;

use std::{env, process::ExitCode, time::Duration};

use clap::ValueEnum;
use countersign_capture::launch::Client;
use countersign_schemas::limits::launch::HOOK_DEADLINE;

use crate::{context::Context, error::Outcome, output::Format};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Gate a coding agent's MCP calls, skills and shell commands. The agent runs this; `hook install` sets it up
    #[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, after_help = EXAMPLE)]
    Hook(Args),
}

const EXAMPLE: &str = "\
Example:
  countersign hook install claude-code

The agent's request comes on standard input. Every refusal and every failure is exit 2.";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    setup: Option<Setup>,

    /// The agent whose protocol to speak
    #[arg(required = true)]
    client: Option<Agent>,

    #[command(flatten)]
    exceptions: Exceptions,

    /// Refuse if no answer is ready after this many seconds. Keep it under the agent's own timeout
    #[arg(long, value_name = "SECONDS", default_value_t = HOOK_DEADLINE.as_secs())]
    deadline: u64,
}

#[derive(Debug, clap::Subcommand)]
enum Setup {
    Install(install::Args),
}

#[derive(Debug, clap::Args)]
struct Exceptions {
    /// Let through a server or a skill that is in no file and so cannot be approved, such as one built into the agent
    #[arg(long = "except", value_name = "NAME")]
    names: Vec<String>,
}

/// The clients that have hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Agent {
    ClaudeCode,
    Cursor,
    Gemini,
    Codex,
}

impl Agent {
    fn client(self) -> Client {
        match self {
            Self::ClaudeCode => Client::ClaudeCode,
            Self::Cursor => Client::Cursor,
            Self::Gemini => Client::Gemini,
            Self::Codex => Client::Codex,
        }
    }
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        let Self::Hook(args) = self;
        match (args.setup, args.client) {
            (Some(Setup::Install(setup)), _) => install::run(&setup, context),
            (None, Some(agent)) => {
                Ok(answer::run(agent, &args.exceptions.names, Duration::from_secs(args.deadline), context))
            }
            (None, None) => unreachable!("clap requires a client or a subcommand"),
        }
    }
}

/// Answers a plain `hook CLIENT` before the whole command line's parser is built, since it precedes every tool call.
pub fn shortcut() -> Option<ExitCode> {
    let mut words = env::args_os().skip(1);
    if words.len() != 2 || words.next()? != "hook" {
        return None;
    }
    let agent = Agent::from_str(words.next()?.to_str()?, false).ok()?;
    Some(answer::run(agent, &[], HOOK_DEADLINE, &Context::new(Format::Text)).into())
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    vec![("hook-install", crate::json_schemas::of::<install::HookInstallReport>())]
}
