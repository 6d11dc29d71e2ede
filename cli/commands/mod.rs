//! The commands, in groups. A group lists the JSON that it prints in `json_schemas`.

pub mod audit;
pub mod explain;
pub mod hook;
pub mod install;
pub mod live;
mod manual;
pub mod review;
pub mod team;
pub mod triage;
pub mod watch;

use crate::{context::Context, error::Outcome};

// In the order of `--help`, with the main job first.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Init(team::init::Args),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Explain(explain::Command),
    #[command(flatten)]
    Team(team::Command),
    #[command(flatten)]
    Triage(triage::Command),
    #[command(flatten)]
    Hook(hook::Command),
    #[command(flatten)]
    Install(install::Command),
    #[command(flatten)]
    Live(live::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Watch(watch::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Init(args) => team::init::run(&args, context),
            Self::Team(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Explain(command) => command.run(context),
            Self::Triage(command) => command.run(context),
            Self::Hook(command) => command.run(context),
            Self::Install(command) => command.run(context),
            Self::Live(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Watch(command) => command.run(context),
            Self::Manual(command) => command.run(),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    [
        team::json_schemas(),
        review::json_schemas(),
        explain::json_schemas(),
        triage::json_schemas(),
        hook::json_schemas(),
        install::json_schemas(),
        live::json_schemas(),
        audit::json_schemas(),
        watch::json_schemas(),
    ]
    .concat()
}
