//! Records an observation in the home and the ledger, and opens the detections that it calls for.

use std::{collections::BTreeSet, time::Duration};

use chrono::{DateTime, SubsecRound as _, Utc};
use countersign_ledger::{Divergence, Home, Ledger, Observe, Sight, Statement, Vantage};
use countersign_schemas::{Class, Digest, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    last::{self, LastListings, Sighting},
    vantage::{self, Agreement, Comparison},
};
use crate::{
    commands::triage::{Recorded, Recorder},
    error::{Exit, Failure},
    gate::{self, Reason},
    output::{self, Line, Page, Style},
    render::when,
    signing,
};

/// The auth label of a connection that sent headers and was given no label.
pub const DEFAULT_AUTH_LABEL: &str = "authenticated";
const ITEMS_NAMED: usize = 5;

pub struct Observer<'a> {
    pub ledger: &'a Ledger,
    pub home: &'a Home,
    pub window: Duration,
}

/// One observation, and what came of it.
#[derive(Serialize, JsonSchema)]
pub struct Observed {
    #[serde(flatten)]
    seen: Observe,
    time: DateTime<Utc>,
    /// The ledger's entry. Null if this machine has no sensor key, so that the observation stays in the home.
    entry: Option<Digest>,
    /// How it stands to what was approved.
    reason: Reason,
    class: Class,
    /// The detection of its drift from what was approved.
    drift: Option<Recorded>,
    /// Null if the other vantage has no observation within the window.
    other_vantage: Option<OtherVantage>,
    #[serde(skip)]
    phrase: String,
}

#[derive(Serialize, JsonSchema)]
struct OtherVantage {
    #[serde(flatten)]
    seen: Observe,
    time: DateTime<Utc>,
    agreement: Agreement,
    /// The items that differ.
    items: BTreeSet<String>,
    auth_labels_differ: bool,
    eras_differ: bool,
    /// The `vantage-divergence` detection.
    detection: Option<Recorded>,
}

impl Observer<'_> {
    /// Every sighting of `subject` that the ledger or the home holds, oldest first.
    pub fn history(&self, subject: &str) -> Result<Vec<Sighting>, Failure> {
        let signed = self.ledger.observations(Some(subject))?.into_iter().map(Sighting::from);
        let mut history: Vec<_> = signed.chain(self.listings(subject).sightings()).collect();
        history.sort_by_key(|sighting| sighting.time);
        Ok(history)
    }

    /// Keeps the listing where the hook finds it. This comes first, since it is what protects the agent.
    pub fn keep(&self, seen: Observe, catalog: &Snapshot, filtered: bool) -> Result<Sighting, Failure> {
        let sighting = Sighting { seen, time: Utc::now().trunc_subsecs(3) };
        self.listings(&sighting.seen.subject).keep(sighting.clone(), catalog, filtered)?;
        Ok(sighting)
    }

    /// Judges a sighting that was just kept, and with `signs` adds it to the ledger too.
    pub fn record(&self, new: &Sighting, catalog: &Snapshot, signs: bool) -> Result<Observed, Failure> {
        let subject = &new.seen.subject;
        let mut history = self.history(subject)?;
        history.retain(|past| (past.time, &past.seen) != (new.time, &new.seen));
        let verdict = gate::decide(self.ledger, subject, catalog)?;
        let sensor = signing::sensor(self.ledger)?;
        let sign = |key| self.ledger.append(vec![Statement::Observe(new.seen.clone())], &[catalog], key, new.time);
        let entry =
            sensor.as_ref().filter(|_| signs).map(|key| sign(key)).transpose()?.and_then(|receipt| receipt.entry);
        let recorder = sensor.is_some().then_some(Recorder { ledger: self.ledger, correlation_id: None });
        let drift = recorder
            .filter(|_| verdict.reason != Reason::NeverApproved)
            .map(|recorder| recorder.drift(&verdict, catalog));
        let drift = drift.transpose()?.flatten();
        let comparison = vantage::compare(new, catalog, &history, self.window, |past| self.catalog_of(past))?;
        let other_vantage =
            comparison.map(|comparison| other_vantage(new, catalog, comparison, recorder)).transpose()?;
        let (reason, class, phrase) = (verdict.reason, verdict.class(), verdict.phrase());
        Ok(Observed { seen: new.seen.clone(), time: new.time, entry, reason, class, drift, other_vantage, phrase })
    }

    fn catalog_of(&self, Sighting { seen, .. }: &Sighting) -> Result<Snapshot, Failure> {
        let signed = |_| Ok(last::with_gaps(&self.ledger.snapshot(seen.fingerprint)?, seen));
        self.listings(&seen.subject).snapshot(seen).or_else(signed)
    }

    fn listings(&self, subject: &str) -> LastListings {
        LastListings::of(self.home, self.ledger, subject)
    }
}

fn other_vantage(
    new: &Sighting,
    catalog: &Snapshot,
    comparison: Comparison,
    recorder: Option<Recorder<'_>>,
) -> Result<OtherVantage, Failure> {
    let Comparison { agreement, other, other_catalog, items } = comparison;
    let detection = recorder.filter(|_| agreement == Agreement::Diverges).map(|recorder| {
        let sight = |side: &Sighting| Sight::new(side.time, side.seen.auth_label.clone(), side.seen.era.clone());
        let sides = [(new, catalog), (&other, &other_catalog)];
        let [agent, reference] = if new.seen.vantage == Vantage::Agent { sides } else { [sides[1], sides[0]] };
        recorder.divergence(
            &new.seen.subject,
            reference.1,
            agent.1,
            Divergence::new(sight(reference.0), sight(agent.0)),
        )
    });
    Ok(OtherVantage {
        agreement,
        items,
        auth_labels_differ: new.seen.auth_label != other.seen.auth_label,
        eras_differ: vantage::eras_differ(new, &other),
        detection: detection.transpose()?,
        time: other.time,
        seen: other.seen,
    })
}

impl Observed {
    pub fn exit(&self) -> Exit {
        let has_drifted = !matches!(self.reason, Reason::Approved | Reason::WithinPolicy | Reason::NeverApproved);
        let diverges = self.other_vantage.as_ref().is_some_and(|other| other.agreement == Agreement::Diverges);
        if has_drifted || diverges { Exit::Blocked } else { Exit::Pass }
    }

    pub fn is_signed(&self) -> bool {
        self.entry.is_some()
    }

    pub fn page(&self) -> Page {
        let (subject, vantage) = (&self.seen.subject, self.seen.vantage);
        let mut page =
            Page::from(Line::new().strong(subject).plain(format!(" as {vantage}: {}", circumstances(&self.seen))));
        let style = match self.reason {
            Reason::Approved | Reason::WithinPolicy => Style::Good,
            Reason::NeverApproved => Style::Warn,
            _ => Style::Bad,
        };
        page.push(Line::indented(2).dim("against the approval: ").styled(style, &self.phrase));
        if self.reason == Reason::NeverApproved && self.is_signed() {
            page.next("  Next:", &output::command(["approve", subject, &self.seen.fingerprint.to_string()]));
        }
        push_detection(&mut page, self.drift.as_ref());
        let other_name = if vantage == Vantage::Agent { Vantage::Reference } else { Vantage::Agent };
        let against = Line::indented(2).dim(format!("against the {other_name}: "));
        let Some(other) = &self.other_vantage else {
            page.push(against.plain("no observation within the window"));
            return page;
        };
        let mut items = other.items.iter().take(ITEMS_NAMED).cloned().collect::<Vec<_>>().join(", ");
        if other.items.len() > ITEMS_NAMED {
            items += &format!(" and {} more", other.items.len() - ITEMS_NAMED);
        }
        page.push(match other.agreement {
            Agreement::Agrees => against.styled(Style::Good, "agrees"),
            Agreement::Unconfirmed => against.styled(Style::Warn, "differs").plain(format!(
                " in {items}. An upgrade would explain that; the next {other_name} observation decides."
            )),
            Agreement::Diverges => against.styled(Style::Bad, "vantage-divergence").plain(format!(" in {items}")),
        });
        page.push(Line::indented(4).dim(format!(
            "{other_name} on {}: {}",
            when(other.time),
            circumstances(&other.seen)
        )));
        let excuses = [(other.auth_labels_differ, "auth labels"), (other.eras_differ, "eras")];
        let excuses: Vec<_> = excuses.into_iter().filter_map(|(differ, what)| differ.then_some(what)).collect();
        if other.agreement == Agreement::Diverges && !excuses.is_empty() {
            let excuses = excuses.join(" and the ");
            page.push(
                Line::indented(4)
                    .plain(format!("The {excuses} differ, which may explain it, so the severity is lower.")),
            );
        }
        push_detection(&mut page, other.detection.as_ref());
        page
    }
}

fn push_detection(page: &mut Page, detection: Option<&Recorded>) {
    if let Some(detection) = detection {
        let news = if detection.opened { "Opened detection" } else { "Known as detection" };
        page.next(&format!("    {news}:"), &output::command(["show", &detection.id.short()]));
    }
}

/// The fingerprint, with the era and the auth label if there are any.
pub fn circumstances(seen: &Observe) -> String {
    let era = seen.era.iter().map(|era| format!("{era} era"));
    let label = seen.auth_label.iter().map(|label| format!("auth label {label}"));
    [seen.fingerprint.short()].into_iter().chain(era).chain(label).collect::<Vec<_>>().join(", ")
}
