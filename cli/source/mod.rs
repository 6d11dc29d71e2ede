//! Turns a SOURCE on the command line into a snapshot.

mod content;

use std::{
    io,
    path::{Path, PathBuf},
};

use countersign_capture::{
    bundle, document, input,
    live::Era,
    registry::{self, Spec},
    secrets,
};
use countersign_schemas::{Digest, Kind, Snapshot, limits};

use crate::{
    commands::live::{self, Listed, LiveOptions, last::LastListings},
    context::{self, Context},
    error::Failure,
};

pub const HELP: &str = "A file, a folder, an archive, - for standard input, an http(s) MCP endpoint, npm:PKG@VERSION, \
                        pypi:PKG==VERSION, or the sha256: fingerprint of a snapshot in the ledger";

const STANDARD_INPUT: &str = "-";

/// A source of any sort, a command to start included.
#[derive(Clone, Debug, clap::Args)]
pub struct Source {
    #[arg(help = HELP, conflicts_with = "spawn")]
    pub source: Option<String>,

    /// Start the command after `--` as a local server, and list it. Without one, `check` and `approve` start the
    /// project's server of that NAME, if its launch is approved
    #[arg(long)]
    pub spawn: bool,

    /// With --spawn: the server's program and its arguments
    #[arg(last = true, requires = "spawn")]
    pub command: Vec<String>,

    #[command(flatten)]
    pub options: SourceOptions,
}

/// How to read a source.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceOptions {
    /// What the source is, when that cannot be detected: catalog, launch, manifest, bundle or document
    #[arg(long)]
    pub kind: Option<Kind>,

    /// The entry to take from a client's config, if it is not the subject's name
    #[arg(long, value_name = "NAME")]
    pub server: Option<String>,

    #[command(flatten)]
    pub live: LiveOptions,
}

/// A snapshot and where it came from.
pub struct Captured {
    pub snapshot: Snapshot,
    /// The source as a report names it, free of secrets.
    pub label: String,
    /// The file or folder that was read, if one was.
    pub path: Option<PathBuf>,
    /// The era of the protocol, if a running server was listed.
    pub era: Option<Era>,
}

impl Captured {
    pub fn from_path(snapshot: Snapshot, path: &Path) -> Self {
        Self { snapshot, label: path.display().to_string(), path: Some(path.into()), era: None }
    }

    pub fn labelled(snapshot: Snapshot, label: impl Into<String>) -> Self {
        Self { snapshot, label: label.into(), path: None, era: None }
    }
}

impl From<Listed> for Captured {
    fn from(listed: Listed) -> Self {
        Self { era: Some(listed.capture.era), ..Self::labelled(listed.capture.snapshot, listed.label) }
    }
}

impl Source {
    pub fn is_given(&self) -> bool {
        self.source.is_some() || self.spawn
    }

    pub fn capture(&self, context: &Context, subject: Option<&str>) -> Result<Captured, Failure> {
        match &self.source {
            Some(source) => capture(context, source, subject, &self.options),
            None if self.spawn => self.options.confirm_kind(self.options.live.list_command(&self.command)?.into()),
            None => {
                Err(Failure::new("no SOURCE was given").hint("name one, or start a server with --spawn -- COMMAND"))
            }
        }
    }

    /// The words that name it again, with any credential in them masked.
    pub fn words(&self) -> Vec<String> {
        let SourceOptions { kind, server, .. } = &self.options;
        let mut words: Vec<_> = self.source.iter().map(|source| without_credentials(source)).collect();
        words.extend(kind.map(|kind| format!("--kind={kind}")));
        words.extend(server.iter().map(|name| format!("--server={name}")));
        words.extend(self.options.live.words());
        if self.spawn {
            words.push("--spawn".into());
            words.extend((!self.command.is_empty()).then(|| "--".into()));
            words.extend(secrets::mask_arguments(&self.command));
        }
        words
    }
}

impl SourceOptions {
    pub fn confirm_kind(&self, captured: Captured) -> Result<Captured, Failure> {
        match (self.kind, captured.snapshot.kind()) {
            (Some(asked), found) if asked != found => {
                Err(Failure::about(captured.label, format!("it is a {found}, not a {asked}")))
            }
            _ => Ok(captured),
        }
    }
}

/// Reads `source`. A client's configuration holds many servers, and `subject` picks one.
pub fn capture(
    context: &Context,
    source: &str,
    subject: Option<&str>,
    options: &SourceOptions,
) -> Result<Captured, Failure> {
    let subject = options.server.as_deref().or(subject);
    options.confirm_kind(if source.starts_with("sha256:") {
        let fingerprint: Digest = source.parse().map_err(|error| Failure::about(source, error))?;
        stored(context, fingerprint, subject)?
    } else if source == STANDARD_INPUT {
        let label = "standard input";
        let bytes = input::read_stream(io::stdin().lock()).map_err(|error| Failure::about(label, error))?;
        Captured::labelled(content::read(bytes, label, subject, options.kind)?, label)
    } else if live::is_url(source) && options.kind == Some(Kind::Document) {
        Captured::labelled(fetch_document(source, &options.live)?, without_credentials(source))
    } else if live::is_url(source) {
        options.live.list_url(source)?.into()
    } else if Spec::is_spec(source) {
        let folder = context::working_dir()?;
        let package = source.parse().and_then(|spec| registry::fetch(&spec, &folder));
        let package = package.map_err(|error| Failure::about(without_credentials(source), error))?;
        Captured::labelled(package.snapshot, package.source)
    } else if source.contains("://") {
        return Err(Failure::about(without_credentials(source), "only http and https addresses can be read"));
    } else {
        Captured::from_path(read_path(source, subject, options.kind)?, Path::new(source))
    })
}

/// A snapshot in the ledger, or a listing of `subject` that no sensor put there.
fn stored(context: &Context, fingerprint: Digest, subject: Option<&str>) -> Result<Captured, Failure> {
    let ledger = context.ledger()?;
    let listed = || {
        let store = LastListings::of(&context.home().ok()?, &ledger, subject?);
        let listing =
            store.current().ok()?.into_iter().find(|listing| listing.latest.seen.fingerprint == fingerprint)?;
        store.snapshot(&listing.latest.seen).ok()
    };
    match ledger.snapshot(fingerprint) {
        Ok(snapshot) => Ok(Captured::labelled(snapshot, "the ledger")),
        Err(error) => {
            listed().map(|snapshot| Captured::labelled(snapshot, "the last listing")).ok_or_else(|| error.into())
        }
    }
}

/// Reads the reply to a GET of `url` as a document.
pub fn fetch_document(url: &str, options: &LiveOptions) -> Result<Snapshot, Failure> {
    let headers = options.credentials.headers()?;
    if headers.iter().any(|(name, _)| !name.eq_ignore_ascii_case("authorization")) {
        let failure = Failure::new("a document's redirects are followed, and would take that header to other hosts");
        return Err(failure.hint("use --bearer-env, or --header-env with the header Authorization"));
    }
    let authorization = headers.last().map(|(_, value)| value.as_str());
    document::fetch(url, authorization, options.timeout.unwrap_or(limits::live::TIMEOUT))
        .map_err(|error| Failure::about(without_credentials(url), error))
}

pub fn without_credentials(source: &str) -> String {
    if source.contains("://") { secrets::mask_value("", source) } else { source.to_owned() }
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
