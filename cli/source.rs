//! Turns a SOURCE on the command line into a snapshot.

use std::{io, path::Path};

use countersign_capture::{catalog, input};
use countersign_schemas::{Kind, Snapshot};

use crate::error::Failure;

const STANDARD_INPUT: &str = "-";

/// How to read a source.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceOptions {
    /// What the source is, when that cannot be detected: catalog, launch, manifest, bundle or document
    #[arg(long)]
    pub kind: Option<Kind>,
}

/// A snapshot and where it came from.
pub struct Captured {
    pub snapshot: Snapshot,
    /// The source as a report names it, free of secrets.
    pub label: String,
}

/// Reads `source`. A client's configuration holds many servers, and `subject` picks one.
pub fn capture(source: &str, _subject: Option<&str>, _options: &SourceOptions) -> Result<Captured, Failure> {
    let label = if source == STANDARD_INPUT { "standard input" } else { source }.to_owned();
    let bytes = if source == STANDARD_INPUT {
        input::read_stream(io::stdin().lock())
    } else {
        input::read_file(Path::new(source))
    };
    let text = bytes.and_then(input::into_text).map_err(|error| Failure::about(&label, error))?;
    let snapshot = catalog::read(&text).map_err(|error| Failure::about(&label, error))?;
    Ok(Captured { snapshot, label })
}
