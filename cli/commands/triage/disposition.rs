use chrono::Utc;
use countersign_ledger::{Detection, Dispose, Outcome as Written, Statement, Status};
use countersign_schemas::Digest;
use schemars::JsonSchema;
use serde::Serialize;

use super::{case, describe, names, resolve::Detected};
use crate::{
    context::Context,
    error::{Exit, Failure, Outcome},
    output::{self, Line, Page},
    render, signing,
};

pub const NEVER_OPENS: &str = "A disposition never opens the gate. Only an approval does.";

/// Sign a judgement on detections: a status, a note or an assignee. It never opens the gate
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  countersign disposition 3f2a --status false_positive --note 'only a reworded hint'"
)]
pub struct Args {
    /// Detection ids, or prefixes of them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    #[command(flatten)]
    amendment: Amendment,
}

/// What to change. Whatever is not given stays as it is.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[group(required = true, multiple = true)]
pub struct Amendment {
    /// new, acknowledged, in_progress, resolved, false_positive or risk_accepted; the last two need a note
    #[arg(long, value_parser = names::status)]
    pub status: Option<Status>,

    /// Why
    #[arg(long)]
    pub note: Option<String>,

    /// Who has them from now on
    #[arg(long, value_name = "PERSON")]
    pub assignee: Option<String>,

    /// Assign them to nobody
    #[arg(long, conflicts_with = "assignee")]
    pub unassign: bool,
}

impl Amendment {
    pub fn applied_to(&self, detection: &Detection) -> Result<Dispose, Failure> {
        if self.status.is_none() && describe::has_rivals(detection) {
            let id = detection.id.short();
            return Err(Failure::new(format!("two branches judged {id} at once, so first give it a status"))
                .hint(format!("read both: {}", output::command(["show", &id]))));
        }
        let status = self.status.unwrap_or(detection.status());
        let mut dispose = case::judgement(detection, status, self.note.clone().filter(|note| !note.trim().is_empty()));
        if self.unassign || self.assignee.is_some() {
            dispose.assignee.clone_from(&self.assignee);
        }
        if status.needs_note() && self.status.is_none() && dispose.note.is_none() {
            dispose.note = detection.current().next().and_then(|disposition| disposition.dispose.note.clone());
        }
        if status.needs_note() && dispose.note.is_none() {
            return Err(Failure::new(format!("{status} needs a note that says why")).hint("add --note TEXT"));
        }
        Ok(dispose)
    }
}

/// What `countersign disposition` prints.
#[derive(Serialize, JsonSchema)]
pub struct DispositionReport {
    /// The entry that holds them all; null if each was already so.
    entry: Option<Digest>,
    dispositions: Vec<Disposed>,
}

#[derive(Serialize, JsonSchema)]
struct Disposed {
    /// The detection's id.
    id: Digest,
    subject: String,
    status: Status,
    note: Option<String>,
    assignee: Option<String>,
    /// False if it was already so.
    changed: bool,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    context.allow_formats(&[])?;
    let ledger = context.ledger()?;
    let detections = case::find(&ledger, &args.ids)?;
    let disposes: Vec<_> = detections.iter().map(|one| args.amendment.applied_to(one)).collect::<Result<_, _>>()?;
    let statements = disposes.iter().cloned().map(Statement::Dispose).collect();
    let receipt = ledger.append(statements, &[], &signing::decider(&ledger)?, Utc::now())?;

    let disposed = disposes.into_iter().zip(receipt.outcomes).map(|(dispose, outcome)| {
        let Dispose { detection: id, subject, status, note, assignee, .. } = dispose;
        Disposed { id, subject, status, note, assignee, changed: outcome != Written::Unchanged }
    });
    let report = DispositionReport { entry: receipt.entry, dispositions: disposed.collect() };
    let approve_command = |detection: &Detection| match Detected::of(&ledger, detection) {
        Ok(_) => output::command(["approve", "--detection", &detection.id.short()]),
        Err(_) => output::command(["approve"]),
    };
    context.report(&report, || page(&report, &detections.iter().map(approve_command).collect::<Vec<_>>()))?;
    Ok(Exit::Pass)
}

fn page(report: &DispositionReport, approve_commands: &[String]) -> Page {
    let mut page = Page::default();
    for Disposed { id, subject, status, assignee, changed, .. } in &report.dispositions {
        let assignee = assignee.as_ref().map(|person| format!(", assigned to {person}")).unwrap_or_default();
        let line = Line::new().plain(format!("{} {subject}: ", id.short())).strong(status.as_str()).plain(assignee);
        page.push(line.dim(if *changed { "" } else { " (already so)" }));
    }
    page.lines.extend(report.entry.map(render::written));
    page.push(Line::new().plain(NEVER_OPENS));
    approve_commands.iter().for_each(|command| page.next("To approve:", command));
    page
}
