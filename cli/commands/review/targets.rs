//! What `check` and `approve` work on: one named source, or all that a project holds.

use std::path::PathBuf;

use crate::{
    context::Context,
    error::Failure,
    source::{Captured, Source},
};

#[derive(Debug, clap::Args)]
pub struct TargetArgs {
    /// The subject: the name under which the ledger knows it
    pub name: Option<String>,

    #[command(flatten)]
    pub source: Source,
}

pub struct Target {
    pub subject: String,
    pub captured: Result<Captured, Failure>,
    /// The words after `approve` or `check` that name it again.
    pub words: Vec<String>,
}

pub struct Targets {
    pub all: Vec<Target>,
    /// The files that discovery read; none for a named source.
    pub files_read: Vec<PathBuf>,
}

impl TargetArgs {
    pub fn resolve(&self, context: &Context) -> Result<Targets, Failure> {
        let Some(name) = &self.name else {
            return Err(Failure::new("give a NAME and a SOURCE"));
        };
        let captured = self.source.capture(context, Some(name));
        let words = [name.clone()].into_iter().chain(self.source.words()).collect();
        Ok(Targets { all: vec![Target { subject: name.clone(), captured, words }], files_read: Vec::new() })
    }
}
