//! What is watched now, and when each artifact is due.

use std::collections::BTreeMap;

use chrono::{Days, Months, NaiveDate};
use countersign_ledger::{ArtifactResult, Cadence, Ledger, Review, Reviews, Said, Standing, Statement, Walk, Watch};
use countersign_schemas::Snapshot;

use crate::{error::Failure, output};

pub struct Watched<'a> {
    pub watch: &'a Watch,
    /// Whether merged branches left other watches of the subject. The one signed last stands until the next walk.
    pub has_rivals: bool,
}

/// The artifacts, by name.
pub fn all(reviews: &Reviews) -> Vec<Watched<'_>> {
    let mut by_name: BTreeMap<&str, Vec<&Said<Watch>>> = BTreeMap::new();
    for said in &reviews.watches {
        by_name.entry(&said.statement.subject).or_default().push(said);
    }
    let latest = by_name.into_values().filter_map(|rivals| {
        let last = rivals.iter().copied().max_by_key(|said| (said.signed.time, said.signed.entry))?;
        Some(Watched { watch: &last.statement, has_rivals: rivals.len() > 1 })
    });
    latest.collect()
}

/// [`all`], where there must be some.
pub fn some(reviews: &Reviews) -> Result<Vec<Watched<'_>>, Failure> {
    Some(all(reviews)).filter(|all| !all.is_empty()).ok_or_else(|| {
        Failure::new("nothing is watched").hint("start with: countersign watch add NAME SOURCE --every quarter")
    })
}

pub fn find<'a>(all: &[Watched<'a>], name: &str) -> Result<&'a Watch, Failure> {
    all.iter().map(|watched| watched.watch).find(|watch| watch.subject == name).ok_or_else(|| {
        Failure::new(format!("{name} is not watched")).hint(format!("see: {}", output::command(["watch", "status"])))
    })
}

/// The snapshot that the next walk compares with.
pub fn pinned(ledger: &Ledger, watch: &Watch) -> Result<Snapshot, Failure> {
    Ok(watch.fingerprint.map_or_else(|| Ok(Snapshot::empty(watch.kind)), |pinned| ledger.snapshot(pinned))?)
}

/// The latest walk that compared `name`.
pub fn last_walk<'a>(reviews: &'a Reviews, name: &str) -> Option<&'a Walk> {
    let compared = |walk: &&Walk| {
        walk.artifacts.iter().any(|artifact| artifact.subject == name && artifact.result != ArtifactResult::Skipped)
    };
    reviews.walks.iter().map(|said| &said.statement).filter(compared).max_by_key(|walk| walk.date)
}

/// The last day on which a walk is on time: one period after the last, or after the watch began.
pub fn due(ledger: &Ledger, reviews: &Reviews, watch: &Watch) -> Result<NaiveDate, Failure> {
    let since = began(ledger, &watch.subject)?.max(last_walk(reviews, &watch.subject).map(|walk| walk.date));
    Ok(since.and_then(|since| one_period_after(since, watch.every)).unwrap_or_default())
}

/// Changing a watch does not begin it again, or adding it twice would put a walk off.
fn began(ledger: &Ledger, name: &str) -> Result<Option<NaiveDate>, Failure> {
    let (mut began, mut is_running) = (None, false);
    for record in ledger.log(Some(name))?.iter().filter(|record| record.standing <= Standing::Dormant) {
        for statement in &record.statements {
            if let Statement::Review(Review::Watch(watch)) = statement
                && watch.subject == name
            {
                if !is_running && !watch.ended {
                    began = Some(record.signed.time.date_naive());
                }
                is_running = !watch.ended;
            }
        }
    }
    Ok(began)
}

fn one_period_after(day: NaiveDate, every: Cadence) -> Option<NaiveDate> {
    match every {
        Cadence::Quarter => day.checked_add_months(Months::new(3)),
        Cadence::Month => day.checked_add_months(Months::new(1)),
        _ => day.checked_add_days(Days::new(7)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_ends_on_the_same_day_or_at_the_end_of_a_shorter_month() {
        let after = |day: &str, every| one_period_after(day.parse().unwrap(), every).unwrap().to_string();
        assert_eq!(after("2026-11-30", Cadence::Quarter), "2027-02-28");
        assert_eq!(after("2026-12-15", Cadence::Month), "2027-01-15");
        assert_eq!(after("2026-12-28", Cadence::Week), "2027-01-04");
    }
}
