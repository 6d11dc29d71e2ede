use std::time::Duration;

use countersign_capture::live::Era;
use countersign_ledger::{Observe, Vantage};
use countersign_schemas::{Snapshot, limits::live::VANTAGE_WINDOW};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    capture::require_catalog,
    observer::{DEFAULT_AUTH_LABEL, Observed, Observer},
    options::is_url,
    sweep,
};
use crate::{
    context::Context,
    error::{Exit, Failure, Outcome},
    output::{self, Line, Page, Style},
    source::Source,
};

/// Record what a server lists as the agent's view or a reference view, and compare the two
///
/// With no SOURCE it takes reference observations of the remote servers in the clients' configs, and starts no local
/// one. Exits 1 if a catalog has drifted from its approval or the two views diverge.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  countersign observe
  countersign observe notes https://notes.example/mcp --vantage reference
  countersign observe notes seen-by-agent.json --vantage agent --auth-label team")]
pub struct Args {
    /// The server [default: every remote one]
    name: Option<String>,

    #[command(flatten)]
    source: Source,

    /// Whose view a SOURCE is
    #[arg(long, value_enum)]
    vantage: Option<VantageName>,

    /// A name for the credentials that were used, never the credentials [default: "authenticated", if any are sent]
    #[arg(long, value_name = "LABEL")]
    auth_label: Option<String>,

    /// Compare with an observation from the other vantage up to this old, such as 30m, 12h or 7d [default: 24h]
    #[arg(long, value_parser = window)]
    window: Option<Duration>,

    /// With no SOURCE: read your own configs too, besides the project's
    #[arg(long, conflicts_with_all = ["source", "spawn"])]
    user: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum VantageName {
    /// What an agent was handed
    Agent,
    /// What a scanner is handed
    Reference,
}

/// What `countersign observe` prints.
#[derive(Default, Serialize, JsonSchema)]
pub struct ObserveReport {
    observations: Vec<Observed>,
    /// The servers that were not contacted.
    skipped: Vec<sweep::Skipped>,
    /// What could not be checked. The exit code is then 2 or 3.
    errors: Vec<String>,
}

/// A catalog, and how it was come by.
pub(super) struct Seen {
    pub catalog: Snapshot,
    pub era: Option<Era>,
    pub has_credentials: bool,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    context.allow_formats(&[])?;
    let vantage = match (args.vantage, args.source.is_given()) {
        (Some(VantageName::Agent), true) => Vantage::Agent,
        (Some(VantageName::Reference), _) | (None, false) => Vantage::Reference,
        (None, true) => {
            return Err(Failure::new("whose view is this SOURCE?").hint("add --vantage agent or --vantage reference"));
        }
        (Some(VantageName::Agent), false) => {
            return Err(Failure::new("an agent's observation needs a NAME and a SOURCE"));
        }
    };
    let (ledger, home) = (context.ledger()?, context.home()?);
    let observer = Observer { ledger: &ledger, home: &home, window: args.window.unwrap_or(VANTAGE_WINDOW) };
    let record = |name: &str, Seen { catalog, era, has_credentials }| {
        let mut seen = Observe::new(name, &catalog, vantage);
        seen.era = era.map(|era| era.to_string());
        seen.auth_label = args.auth_label.clone().or(has_credentials.then(|| DEFAULT_AUTH_LABEL.to_owned()));
        observer.record(&observer.keep(seen, &catalog, false)?, &catalog, true)
    };
    let (mut report, mut failures) = (ObserveReport::default(), Vec::new());
    if args.source.is_given() {
        let name = args.name.as_deref().ok_or_else(|| Failure::new("name the server before --spawn"))?;
        report.observations.push(record(name, read_source(&args.source, name, context)?)?);
    } else {
        let swept = sweep::list_remote_servers(&observer, args.name.as_deref(), args.user, &args.source.options.live)?;
        (report.skipped, failures) = (swept.skipped, swept.failures);
        for (name, seen) in swept.listed {
            match seen.and_then(|seen| record(&name, seen)) {
                Ok(observed) => report.observations.push(observed),
                Err(failure) => failures.push(Failure { message: format!("{name}: {failure}"), ..failure }),
            }
        }
    }
    report.errors = failures.iter().map(Failure::to_string).collect();
    context.report(&report, || page(&report))?;
    failures.iter().for_each(|failure| output::notify(&failure.page()));
    let exits = report.observations.iter().map(Observed::exit).chain(report.skipped.iter().map(sweep::Skipped::exit));
    Ok(exits.chain(failures.iter().map(|failure| failure.exit)).max().unwrap_or(Exit::Pass))
}

fn read_source(source: &Source, name: &str, context: &Context) -> Result<Seen, Failure> {
    let captured = source.capture(context, Some(name))?;
    require_catalog(&captured.label, captured.snapshot.kind())?;
    let options = &source.options.live;
    let has_credentials = source.source.as_deref().is_some_and(is_url) && !options.credentials.is_empty();
    Ok(Seen { catalog: captured.snapshot, era: captured.era.or(options.era), has_credentials })
}

fn page(report: &ObserveReport) -> Page {
    let mut page = Page::default();
    report.observations.iter().for_each(|observed| page.append(observed.page()));
    report.skipped.iter().for_each(|skipped| page.append(skipped.page()));
    if !report.observations.iter().all(Observed::is_signed) {
        page.push(
            Line::new()
                .styled(Style::Warn, "This machine has no sensor key in the ledger, so all this stays in your home."),
        );
        page.next("Enrol one:", &output::command(["signer", "sensor"]));
    }
    page
}

fn window(text: &str) -> Result<Duration, &'static str> {
    let seconds = |(unit, seconds)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds);
    let units = [('s', 1), ('m', 60), ('h', 60 * 60), ('d', 24 * 60 * 60)];
    units
        .into_iter()
        .find_map(seconds)
        .map(Duration::from_secs)
        .ok_or("expected a number and s, m, h or d, such as 12h")
}
