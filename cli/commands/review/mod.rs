//! The main job: compare, approve and check.

mod approve;
mod check;
mod diff;
mod fingerprint;
mod outcome;
mod status;
mod targets;

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Approve(approve::Args),
    Check(check::Args),
    Status(status::Args),
    Diff(diff::Args),
    Fingerprint(fingerprint::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Approve(args) => approve::run(&args, context),
            Self::Check(args) => check::run(&args, context),
            Self::Diff(args) => diff::run(&args, context),
            Self::Fingerprint(args) => fingerprint::run(&args, context),
            Self::Status(args) => status::run(&args, context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![
        ("approve", of::<approve::ApproveReport>()),
        ("check", of::<check::CheckReport>()),
        ("diff", of::<diff::DiffReport>()),
        ("fingerprint", of::<fingerprint::FingerprintReport>()),
        ("status", of::<status::StatusReport>()),
    ]
}
