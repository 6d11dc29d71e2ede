//! When each server was last seen from each vantage, for `status`.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use countersign_ledger::{Home, Ledger, Observe, State, Vantage};
use countersign_schemas::{Kind, limits::live::STALE_AFTER};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    last::{LastListings, Sighting},
    observer::circumstances,
};
use crate::{
    error::Failure,
    output::{Line, Page, Style},
    render::when,
};

/// How well one server's catalog is watched.
#[derive(Serialize, JsonSchema)]
pub struct Coverage {
    pub subject: String,
    agent: LastSeen,
    reference: LastSeen,
}

#[derive(Serialize, JsonSchema)]
struct LastSeen {
    state: Freshness,
    time: Option<DateTime<Utc>>,
    observation: Option<Observe>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Freshness {
    Fresh,
    /// Last seen more than seven days ago.
    Stale,
    Never,
}

impl LastSeen {
    fn among(sightings: &[Sighting], vantage: Vantage, now: DateTime<Utc>) -> Self {
        let latest = sightings.iter().filter(|past| past.seen.vantage == vantage).max_by_key(|past| past.time);
        let state = match latest {
            None => Freshness::Never,
            Some(latest) if latest.time < now - STALE_AFTER => Freshness::Stale,
            Some(_) => Freshness::Fresh,
        };
        Self { state, time: latest.map(|latest| latest.time), observation: latest.map(|latest| latest.seen.clone()) }
    }
}

impl Coverage {
    /// One for each server that has been decided on or observed, by name.
    pub fn all(ledger: &Ledger, home: &Home, state: &State) -> Result<Vec<Self>, Failure> {
        let servers = state
            .subjects
            .iter()
            .filter(|subject| [Kind::Catalog, Kind::Launch].iter().any(|kind| subject.lines.contains_key(kind)));
        let mut sightings: BTreeMap<String, Vec<Sighting>> =
            servers.map(|server| (server.name.clone(), Vec::new())).collect();
        for signed in ledger.observations(None)? {
            sightings.entry(signed.statement.subject.clone()).or_default().push(signed.into());
        }
        let coverage = sightings.into_iter().map(|(subject, mut sightings)| {
            sightings.extend(LastListings::of(home, ledger, &subject).sightings());
            let [agent, reference] =
                [Vantage::Agent, Vantage::Reference].map(|vantage| LastSeen::among(&sightings, vantage, Utc::now()));
            Self { subject, agent, reference }
        });
        Ok(coverage.collect())
    }

    /// A section of its own, or nothing if there is no server.
    pub fn page(all: &[Self]) -> Page {
        let mut page = Page::default();
        if !all.is_empty() {
            page.blank();
            page.push(Line::new().strong("Coverage"));
        }
        for Self { subject, agent, reference } in all {
            let name = Line::indented(2).plain(subject);
            if agent.state == Freshness::Never && reference.state == Freshness::Never {
                page.push(
                    name.styled(Style::Warn, ": never seen as agent or as reference, so its live catalog is unchecked"),
                );
                continue;
            }
            page.push(name);
            for (vantage, last) in [("agent", agent), ("reference", reference)] {
                let line = Line::indented(4).plain(format!("{vantage:<11}"));
                let line = if last.state == Freshness::Stale { line.styled(Style::Warn, "stale: ") } else { line };
                page.push(match last.time.zip(last.observation.as_ref()) {
                    Some((time, seen)) => line.plain(format!("last seen {}, {}", when(time), circumstances(seen))),
                    None => line.styled(Style::Warn, "never"),
                });
            }
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use countersign_schemas::Snapshot;

    use super::*;

    #[test]
    fn each_vantage_ages_by_itself() {
        let seen = Observe::new("notes", &Snapshot::empty(Kind::Catalog), Vantage::Agent);
        let sightings = [Sighting { seen, time: Utc::now() }];
        let at = |age| Coverage {
            subject: "notes".into(),
            agent: LastSeen::among(&sightings, Vantage::Agent, sightings[0].time + age),
            reference: LastSeen::among(&sightings, Vantage::Reference, sightings[0].time + age),
        };
        let text = |age| Coverage::page(&[at(age)]).render(None, false);
        assert!(text(STALE_AFTER).contains("agent      last seen"));
        assert!(text(STALE_AFTER * 2).contains("agent      stale: last seen"));
        assert!(text(STALE_AFTER).contains("reference  never"));
    }
}
