//! Detections and the decisions about them.

mod age;
mod case;
mod describe;
mod detections;
mod disposition;
mod names;
mod record;
mod report;
mod resolve;
mod screen;
mod show;

pub use record::{Recorded, Recorder};
pub use resolve::{Detected, resolutions};
pub use show::show;

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Detections(detections::Args),
    Disposition(disposition::Args),
    Triage(screen::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Detections(args) => detections::run(&args, context),
            Self::Disposition(args) => disposition::run(&args, context),
            Self::Triage(_) => screen::run(context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![
        ("detection", of::<show::DetectionReport>()),
        ("detections", of::<detections::DetectionsReport>()),
        ("disposition", of::<disposition::DispositionReport>()),
    ]
}
