//! Periodic reviews of what a project builds on: a specification, an SDK, a reference server.

mod add;
mod credentials;
mod finding;
mod history;
mod origin;
mod remove;
mod status;
mod versions;
mod walk;
mod watched;

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Review upstream documents and catalogs on a schedule, and sign what was found
    #[command(subcommand, after_help = "Example:\n  countersign watch walk")]
    Watch(Action),
}

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    Add(add::Args),
    Walk(walk::Args),
    Status(status::Args),
    History(history::Args),
    Remove(remove::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Watch(Action::Add(args)) => add::run(&args, context),
            Self::Watch(Action::Walk(args)) => walk::run(&args, context),
            Self::Watch(Action::Status(args)) => status::run(&args, context),
            Self::Watch(Action::History(args)) => history::run(&args, context),
            Self::Watch(Action::Remove(args)) => remove::run(&args, context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![
        ("watch-add", of::<add::AddReport>()),
        ("watch-walk", of::<walk::WalkReport>()),
        ("watch-status", of::<status::StatusReport>()),
        ("watch-history", of::<history::HistoryReport>()),
        ("watch-remove", of::<remove::RemoveReport>()),
    ]
}
