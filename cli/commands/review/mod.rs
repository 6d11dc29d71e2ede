//! The main job: compare, approve and check.

mod diff;
mod fingerprint;

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Diff(diff::Args),
    Fingerprint(fingerprint::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Diff(args) => diff::run(&args, context),
            Self::Fingerprint(args) => fingerprint::run(&args, context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![("diff", of::<diff::DiffReport>()), ("fingerprint", of::<fingerprint::FingerprintReport>())]
}
