//! Answers the relay from the ledger as it is at that moment, and records what the agent is handed.

use std::sync::Arc;

use chrono::Utc;
use countersign_capture::live::{Era, Gate, Ruling};
use countersign_ledger::{Observe, SubjectState, Vantage};
use countersign_schemas::{
    Kind, Snapshot,
    limits::live::{PROXY_OBSERVATIONS, VANTAGE_WINDOW},
};

use super::{Args, launch::Launch};
use crate::{
    commands::live::observer::Observer,
    error::{Exit, Failure},
    gate::{self, Reason},
    output::{self, Line},
};

pub struct Judge<'a> {
    args: &'a Args,
    observer: Observer<'a>,
    launches: Vec<Launch>,
    auth_label: Option<String>,
    last_ruling: Option<(Grounds, Arc<Ruling>)>,
    last_recorded: Option<Observe>,
    recordings: usize,
}

/// All that a ruling depends on.
#[derive(PartialEq)]
struct Grounds {
    state: SubjectState,
    expired_approvals: usize,
    /// The fingerprint, and the surfaces that are not known yet.
    seen: Observe,
}

impl<'a> Judge<'a> {
    pub fn new(args: &'a Args, observer: Observer<'a>, launches: Vec<Launch>, auth_label: Option<String>) -> Self {
        Self { args, observer, launches, auth_label, last_ruling: None, last_recorded: None, recordings: 0 }
    }

    fn current_ruling(&mut self, seen: &Snapshot) -> Result<Arc<Ruling>, Failure> {
        let state = self.observer.ledger.subject(&self.args.name)?;
        let approvals = state.lines.values().flat_map(|line| &line.live);
        let expired_approvals = approvals.filter(|approval| approval.is_expired(Utc::now())).count();
        let grounds = Grounds { state, expired_approvals, seen: Observe::new(&self.args.name, seen, Vantage::Agent) };
        if let Some((_, ruling)) = self.last_ruling.as_ref().filter(|(earlier, _)| *earlier == grounds) {
            return Ok(Arc::clone(ruling));
        }
        let ruling = Arc::new(self.rule(&grounds.state, seen)?);
        self.last_ruling = Some((grounds, Arc::clone(&ruling)));
        Ok(ruling)
    }

    fn rule(&self, state: &SubjectState, seen: &Snapshot) -> Result<Ruling, Failure> {
        let decide = |snapshot: &Snapshot| {
            gate::decide_lazily(self.observer.ledger, state, snapshot.kind(), snapshot.fingerprint(), || {
                Ok(snapshot.clone())
            })
        };
        let mut ruling = Ruling::default();
        for snapshot in self.launches.iter().map(|launch| &launch.snapshot).chain([seen]) {
            let verdict = decide(snapshot)?;
            if verdict.kind == Kind::Catalog && verdict.reason == Reason::Changed {
                let reason = with_advice("it is not as it was approved", &["status"]);
                let blocked = seen.keys().filter(|key| verdict.blocks_item(key));
                ruling.items = blocked.map(|key| (key.to_owned(), reason.clone())).collect();
            } else if !verdict.passes() {
                let reason = format!("the {} of {} is blocked ({})", verdict.kind, state.name, verdict.phrase());
                ruling.everything.get_or_insert(with_advice(&reason, &["status"]));
            }
        }
        Ok(ruling)
    }

    fn record(&mut self, catalog: &Snapshot, era: Era) -> Result<(), Failure> {
        let mut seen = Observe::new(&self.args.name, catalog, Vantage::Agent);
        (seen.era, seen.auth_label) = (Some(era.to_string()), self.auth_label.clone());
        let sighting = self.observer.keep(seen, catalog, !self.args.observe_only)?;
        if self.last_recorded.as_ref() == Some(&sighting.seen) || self.recordings >= PROXY_OBSERVATIONS {
            return Ok(());
        }
        (self.last_recorded, self.recordings) = (Some(sighting.seen.clone()), self.recordings + 1);
        // A repeat is signed once in each window, so that a reference elsewhere has something to be compared with.
        let signed = self.observer.ledger.observations(Some(&self.args.name))?;
        let latest = signed.iter().rfind(|past| past.statement.vantage == Vantage::Agent);
        let is_repeat = latest
            .is_some_and(|past| past.statement == sighting.seen && past.signed.time > sighting.time - VANTAGE_WINDOW);
        let observed = self.observer.record(&sighting, catalog, !is_repeat)?;
        if observed.exit() != Exit::Pass || *self.judge(catalog) != Ruling::default() {
            output::notify(&observed.page());
        }
        Ok(())
    }
}

fn with_advice(reason: &str, command: &[&str]) -> String {
    format!("{reason}. Do not work around this; ask the user to run: {}", output::command(command))
}

impl Gate for Judge<'_> {
    fn judge(&mut self, seen: &Snapshot) -> Arc<Ruling> {
        if self.args.observe_only {
            return Arc::default();
        }
        self.current_ruling(seen).unwrap_or_else(|failure| {
            output::notify(&failure.page());
            let mut ruling = Ruling::default();
            ruling.everything = Some(with_advice("the ledger could not be read", &["verify"]));
            Arc::new(ruling)
        })
    }

    fn listed(&mut self, catalog: &Snapshot, era: Era) {
        if let Err(failure) = self.record(catalog, era) {
            self.warn(&format!("the listing was not recorded: {failure}"));
        }
    }

    fn warn(&mut self, text: &str) {
        output::notify(&Line::new().plain(format!("countersign: {}: {text}", self.args.name)).unwrapped().into());
    }

    fn only_observes(&self) -> bool {
        self.args.observe_only
    }
}
