use countersign_capture::catalog;
use countersign_schemas::{Kind, visible};

use crate::{
    context::Context,
    error::{Exit, Failure, Outcome},
    output,
    source::Source,
};

/// Print a server's catalog as one JSON file, which has the same fingerprint
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  countersign capture https://notes.example/mcp --bearer-env NOTES_TOKEN > notes.json
  countersign capture --spawn -- npx -y notes-server@1.2.0 > notes.json")]
pub struct Args {
    #[command(flatten)]
    source: Source,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    context.allow_formats(&[])?;
    let captured = args.source.capture(context, None)?;
    require_catalog(&captured.label, captured.snapshot.kind())?;
    let text = visible::to_json_pretty(&catalog::to_json(&captured.snapshot)).map_err(Failure::new)?;
    output::print_raw(&(text + "\n"))?;
    Ok(Exit::Pass)
}

pub(super) fn require_catalog(label: &str, kind: Kind) -> Result<(), Failure> {
    if kind == Kind::Catalog {
        return Ok(());
    }
    Err(Failure::about(label, format!("it is a {kind}, not a server's catalog"))
        .hint("give a URL, a saved listing, or --spawn -- COMMAND"))
}
