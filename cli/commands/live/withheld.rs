//! Tells a reader of `check`, `approve` or `status` what the hook and the proxy hold back on this machine.
//!
//! It decides nothing. A listing may be older than a teammate's approval, and must not fail a commit or be approved unasked.

use std::collections::BTreeSet;

use countersign_ledger::{Home, Ledger};
use countersign_schemas::Kind;

use super::last::LastListings;
use crate::{
    error::Failure,
    gate::{self, Verdict},
    output::{self, Line, Page, Style},
};

/// A warning for each of `subjects` whose last listing is blocked or unreadable.
pub fn page<'a>(ledger: &Ledger, home: &Home, subjects: impl IntoIterator<Item = &'a str>) -> Page {
    let mut page = Page::default();
    for subject in BTreeSet::from_iter(subjects) {
        match blocked_listing(ledger, home, subject) {
            Ok(None) => {}
            Ok(Some(verdict)) => {
                let warning = format!("The last listing of {subject} on this machine is blocked");
                page.blank();
                page.push(Line::new().styled(Style::Warn, warning).plain(format!(": {}", verdict.phrase())));
                page.next("Review it:", &output::command(["approve", subject, &verdict.fingerprint.to_string()]));
            }
            Err(failure) => {
                page.blank();
                page.push(Line::new().styled(Style::Warn, failure.to_string()));
            }
        }
    }
    page
}

fn blocked_listing(ledger: &Ledger, home: &Home, subject: &str) -> Result<Option<Verdict>, Failure> {
    let store = LastListings::of(home, ledger, subject);
    for listing in store.current()? {
        let (seen, state) = (&listing.latest.seen, ledger.subject(subject)?);
        let verdict = gate::decide_lazily(ledger, &state, Kind::Catalog, seen.fingerprint, || store.snapshot(seen))?;
        if !verdict.passes() {
            return Ok(Some(verdict));
        }
    }
    Ok(None)
}
