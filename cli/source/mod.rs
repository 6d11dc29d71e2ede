//! Turns a SOURCE on the command line into a snapshot.

mod content;

use std::{
    io,
    path::{Path, PathBuf},
};

use countersign_capture::{bundle, input};
use countersign_schemas::{Digest, Kind, Snapshot};

use crate::{context::Context, error::Failure};

pub const HELP: &str = "A file, a folder, an archive, - for standard input, an http(s) MCP endpoint, npm:PKG@VERSION, \
                        pypi:PKG==VERSION, or the sha256: fingerprint of a snapshot in the ledger";

const STANDARD_INPUT: &str = "-";

/// How to read a source.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceOptions {
    /// What the source is, when that cannot be detected: catalog, launch, manifest, bundle or document
    #[arg(long)]
    pub kind: Option<Kind>,

    /// The entry to take from a client's config, if it is not the subject's name
    #[arg(long, value_name = "NAME")]
    pub server: Option<String>,
}

impl SourceOptions {
    /// The words that give these options again.
    pub fn words(&self) -> Vec<String> {
        self.kind
            .iter()
            .flat_map(|kind| ["--kind".into(), kind.to_string()])
            .chain(self.server.iter().map(|name| format!("--server={name}")))
            .collect()
    }
}

/// A snapshot and where it came from.
pub struct Captured {
    pub snapshot: Snapshot,
    /// The source as a report names it, free of secrets.
    pub label: String,
    /// The file or folder that was read, if one was.
    pub path: Option<PathBuf>,
}

/// Reads `source`. A client's configuration holds many servers, and `subject` picks one.
pub fn capture(
    context: &Context,
    source: &str,
    subject: Option<&str>,
    options: &SourceOptions,
) -> Result<Captured, Failure> {
    let subject = options.server.as_deref().or(subject);
    let captured = if let Ok(fingerprint) = source.parse::<Digest>() {
        Captured { snapshot: context.ledger()?.snapshot(fingerprint)?, label: "the ledger".into(), path: None }
    } else if source == STANDARD_INPUT {
        let label = "standard input".to_owned();
        let bytes = input::read_stream(io::stdin().lock()).map_err(|error| Failure::about(&label, error))?;
        Captured { snapshot: content::read(bytes, &label, subject, options.kind)?, label, path: None }
    } else {
        Captured {
            snapshot: read_path(source, subject, options.kind)?,
            label: source.into(),
            path: Some(source.into()),
        }
    };
    match (options.kind, captured.snapshot.kind()) {
        (Some(asked), found) if asked != found => {
            Err(Failure::about(captured.label, format!("it is a {found}, not a {asked}")))
        }
        _ => Ok(captured),
    }
}

fn read_path(source: &str, subject: Option<&str>, kind: Option<Kind>) -> Result<Snapshot, Failure> {
    let path = Path::new(source);
    let read_bundle = || bundle::read(path).map_err(|error| Failure::about(source, error));
    if kind == Some(Kind::Bundle) || path.is_dir() {
        return read_bundle();
    }
    match input::read_file(path) {
        Ok(bytes) => content::read(bytes, source, subject, kind),
        // Archives have a limit of their own.
        Err(input::InputError::TooLarge) if content::starts_as_archive(path) => read_bundle(),
        Err(error) => Err(Failure::about(source, error)),
    }
}
