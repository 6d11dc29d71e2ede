//! Finds the launch entry that the proxy was started from, and checks it before anything else starts.

use std::{
    env,
    path::{Path, PathBuf},
};

use countersign_capture::{
    launch::{self, Client, Entry},
    live::wrapper,
    secrets,
};
use countersign_ledger::Ledger;
use countersign_schemas::{Kind, Snapshot};
use serde_json::json;

use super::Args;
use crate::{
    commands::{live::references::could_become, triage::Recorder},
    error::Failure,
    gate,
    output::{self, Line, Page, Style},
    project,
    render::{changes::Detail, verdict},
    source::without_credentials,
};

/// The items of a launch that a command line shows.
const COMMAND_LINE_ITEMS: [&str; 3] = ["command", "args", "url"];

pub struct Launch {
    pub snapshot: Snapshot,
    /// `None` if no known config holds it, so that it was made from the proxy's own arguments.
    config: Option<PathBuf>,
}

/// The launches that must pass. The proxy cannot tell which client started it, so there may be several.
/// There is none only if no config names the server and no launch of it was ever decided on.
pub fn find(args: &Args, ledger: &Ledger, folder: &Path) -> Result<Vec<Launch>, Failure> {
    let places = project::places(folder).with_user();
    let (mut named, mut unreadable) = (Vec::new(), Vec::new());
    for survey in Client::ALL.iter().map(|&client| places.survey(client)) {
        named.extend(survey.entries.into_iter().filter(|entry| entry.name == args.name));
        unreadable.extend(survey.failures);
    }
    let is_wrapped = |entry: &Entry| wrapper::unwrap(&entry.name, &entry.raw).is_some();
    let mut matching: Vec<_> = named.iter().filter(|entry| could_have_started(entry, args)).collect();
    if matching.iter().any(|entry| is_wrapped(entry)) {
        matching.retain(|entry| is_wrapped(entry));
    }
    if !matching.is_empty() {
        let read = |entry: &Entry| {
            let snapshot = entry.snapshot().map_err(|error| Failure::about(entry.path.display(), error))?;
            Ok(Launch { snapshot, config: Some(entry.path.clone()) })
        };
        return matching.into_iter().map(read).collect();
    }
    if let Some((path, error)) = unreadable.first() {
        return Err(Failure::about(format_args!("{} may hold this server's entry", path.display()), error));
    }
    let line = ledger.subject(&args.name)?.lines.remove(&Kind::Launch);
    if named.is_empty() && line.is_none() {
        return Ok(Vec::new());
    }
    let raw = match args.command.split_first() {
        Some((program, arguments)) => json!({"command": program, "args": arguments}),
        None => json!({"url": args.url}),
    };
    let given = launch::snapshot(&args.name, &raw).map_err(Failure::new)?;
    // The variables and headers of a config that cannot be found cannot be seen, so the command line alone is judged.
    let approved = line.as_ref().and_then(|line| line.live.last()).filter(|_| named.is_empty());
    let mut snapshot =
        approved.map_or_else(|| Ok(given.clone()), |approval| ledger.snapshot(approval.fingerprint))?.to_builder();
    COMMAND_LINE_ITEMS.into_iter().for_each(|item| snapshot.restore(item, &given));
    Ok(vec![Launch { snapshot: snapshot.build(), config: None }])
}

fn could_have_started(entry: &Entry, args: &Args) -> bool {
    let could_become = |written: &[String], expanded: &[String]| {
        written.len() == expanded.len()
            && written.iter().zip(expanded).all(|(written, expanded)| could_become(written, expanded, entry.client))
    };
    let (Ok(url), Ok(words)) = (entry.url(), entry.command_line()) else { return false };
    // An entry that reaches us through a shim is not unwrapped, so it is approved with the proxy's words in it.
    let own_words: Vec<_> = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    (could_become(url.as_slice(), args.url.as_slice()) && could_become(&words, &args.command))
        || could_become(words.get(1..).unwrap_or_default(), &own_words)
}

/// Why the server may not start, if it may not. A blocked launch is recorded as a detection.
pub fn objection(args: &Args, launches: &[Launch], ledger: &Ledger) -> Result<Option<Page>, Failure> {
    let name = args.name.as_str();
    if launches.is_empty() {
        return objection_without_entry(args, ledger);
    }
    for Launch { snapshot, config } in launches {
        let verdict = gate::decide(ledger, name, snapshot)?;
        if verdict.passes() {
            continue;
        }
        let config = config.as_ref().map(|path| path.display().to_string());
        let mut page =
            verdict::page(&verdict, snapshot, config.as_deref().unwrap_or("the proxy's arguments"), Detail::Changes);
        let recorded = Recorder { ledger, correlation_id: None }.drift(&verdict, snapshot);
        page.append(recorded.map_or_else(
            |failure| failure.page(),
            |recorded| recorded.map(|recorded| recorded.page()).unwrap_or_default(),
        ));
        match config {
            Some(config) => page.next("Next:", &output::command(["approve", name, &config])),
            None => page.next("See what is approved:", &output::command(["log", name])),
        }
        return Ok(Some(page));
    }
    Ok(None)
}

fn objection_without_entry(args: &Args, ledger: &Ledger) -> Result<Option<Page>, Failure> {
    let name = &args.name;
    let catalog = ledger.subject(name)?.lines.remove(&Kind::Catalog).unwrap_or_default();
    if catalog.live.iter().any(|approval| !approval.is_expired(chrono::Utc::now())) {
        let text = format!("countersign: no client config that it knows names {name}, so only its catalog is checked");
        output::notify(&Line::new().plain(text).unwrapped().into());
        return Ok(None);
    }
    let mut page =
        Page::from(Line::new().styled(Style::Bad, "blocked").plain(format!(": nothing is approved for {name}")));
    let mut words = vec!["approve".to_owned(), name.clone()];
    words.extend(args.credentials.words());
    match &args.url {
        Some(url) => words.push(without_credentials(url)),
        None => words.extend(["--spawn".into(), "--".into()].into_iter().chain(secrets::mask_arguments(&args.command))),
    }
    page.next("Next:", &output::command(words));
    Ok(Some(page))
}
