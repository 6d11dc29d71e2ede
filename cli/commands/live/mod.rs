//! Running servers.

pub mod last;
mod options;
mod signals;

pub use options::{Listed, LiveOptions, is_url};

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Outcome {
        match self {}
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    vec![]
}
