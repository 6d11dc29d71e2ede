use countersign_classify::reach::audit;
use countersign_schemas::{
    Digest,
    reach::{Contradiction, Reach},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{page, sarif};
use crate::{
    context::Context,
    error::{Exit, Outcome},
    output::{self, Format},
};

/// Set what a server's or skill's code can reach against what it declares. Runs nothing, and needs no ledger
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  countersign audit ./notes-server --mode blocking")]
pub struct Args {
    /// The folder of a server, skill or plugin. An archive, npm:PKG@VERSION or pypi:PKG==VERSION also works
    pub(super) dir: String,

    /// Whether a contradiction exits 1
    #[arg(long, value_enum, default_value_t = Mode::Advisory)]
    mode: Mode,

    /// Exit 1 if some code could not be analysed, or a computed target could not be held against a declaration
    #[arg(long)]
    fail_on_incomplete: bool,

    /// List every use with its line, and those of test and development code
    #[arg(long)]
    pub(super) full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    /// Report contradictions, and exit 0
    Advisory,
    /// Exit 1 on a contradiction
    Blocking,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// All the code was analysed, and none goes against a claim.
    Consistent,
    /// No contradiction was found, but there are gaps or unverified uses.
    Incomplete,
    /// Some code goes against a claim.
    Contradicted,
}

/// What `countersign audit` prints.
#[derive(Serialize, JsonSchema)]
pub struct AuditReport {
    pub(super) status: Status,
    mode: Mode,
    /// Whether the command exits 0.
    passes: bool,
    /// Whether there are no gaps and no unverified uses.
    complete: bool,
    /// The fingerprint of the bundle that was audited, without a folder's installed dependencies.
    fingerprint: Digest,
    pub(super) contradictions: Vec<Contradiction>,
    /// Uses with a computed target, which a list of permitted targets can neither clear nor condemn.
    pub(super) unverified: Vec<Contradiction>,
    #[serde(flatten)]
    pub(super) reach: Reach,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    context.allow_formats(&[Format::Sarif])?;
    let (captured, reach) = super::analyse(context, &args.dir)?;
    let audit = audit(&reach);
    let (contradicted, complete) =
        (!audit.contradictions.is_empty(), reach.gaps.is_empty() && audit.unverified.is_empty());
    let fails = (contradicted && args.mode == Mode::Blocking) || (!complete && args.fail_on_incomplete);
    let report = AuditReport {
        status: match (contradicted, complete) {
            (true, _) => Status::Contradicted,
            (false, false) => Status::Incomplete,
            (false, true) => Status::Consistent,
        },
        mode: args.mode,
        passes: !fails,
        complete,
        fingerprint: captured.snapshot.fingerprint(),
        contradictions: audit.contradictions,
        unverified: audit.unverified,
        reach,
    };
    match context.format {
        Format::Json => output::print_json(&report)?,
        Format::Sarif => output::print_json(&sarif::log(&report, &captured))?,
        _ => output::print(&page::of(&report, &captured, args))?,
    }
    Ok(if fails { Exit::Blocked } else { Exit::Pass })
}
