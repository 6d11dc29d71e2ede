//! An approval on its way to being signed. Nothing here prints or prompts, so a screen can use it too.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use countersign_capture::launch;
use countersign_ledger::{Approve, Ledger, Outcome, Signer, Statement};
use countersign_schemas::{Digest, Kind, Snapshot};

use crate::{
    error::Failure,
    gate::{self, Reason, Verdict},
};

/// What an approver may add to a vote.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub note: Option<String>,
    pub until: Option<DateTime<Utc>>,
    /// Leave the subject's other approvals live.
    pub keep: bool,
}

/// Show `verdict.changes`, then [`sign`](Self::sign): both rest on the one `snapshot`, and no source is read again.
pub struct Draft {
    pub snapshot: Snapshot,
    pub verdict: Verdict,
    /// The items that keep their approved value, or stay absent.
    pub excepted: BTreeSet<String>,
    /// It is approved already, but its stored copy is lost or damaged.
    mends: bool,
}

/// What signing came to.
pub struct Signature {
    pub outcome: Outcome,
    /// None if there was nothing new to say.
    pub entry: Option<Digest>,
}

impl Draft {
    /// A draft for `snapshot`, less the changes to the items in `except` (item keys, or the names of tools).
    pub fn new(ledger: &Ledger, subject: &str, snapshot: &Snapshot, except: &[String]) -> Result<Self, Failure> {
        if snapshot.kind() == Kind::Launch && except.is_empty() {
            return Self::masking(ledger, subject, snapshot, &[]);
        }
        if except.is_empty() {
            return Self::of(ledger, subject, snapshot.clone(), BTreeSet::new());
        }
        let verdict = gate::decide(ledger, subject, snapshot)?;
        if snapshot.kind() != Kind::Catalog {
            let cause = format!("only a catalog's items can be excepted, and this is a {}", snapshot.kind());
            return Err(Failure::new(cause));
        }
        let baseline = match &verdict.baseline {
            Some(approval) => ledger.snapshot(approval.fingerprint)?,
            None => Snapshot::empty(Kind::Catalog),
        };
        let excepted: BTreeSet<_> =
            except.iter().map(|name| item_key(name, &baseline, snapshot)).collect::<Result<_, _>>()?;
        let mut composite = snapshot.to_builder();
        excepted.iter().for_each(|key| composite.restore(key, &baseline));
        Self::of(ledger, subject, composite.build(), excepted)
    }

    /// A draft for a launch entry, with the values at `places` masked besides those that were masked before.
    pub fn masking(ledger: &Ledger, subject: &str, snapshot: &Snapshot, places: &[String]) -> Result<Self, Failure> {
        if launch::has_withheld(snapshot) {
            let failure = Failure::about(subject, "this recording leaves out new values, in case they are secret");
            return Err(failure.hint("approve the entry in the config itself, with a bare `countersign approve`"));
        }
        let verdict = gate::decide(ledger, subject, snapshot)?;
        let earlier = match &verdict.baseline {
            Some(approval) => Some(ledger.snapshot(approval.fingerprint)?),
            None => gate::last_reviewed(ledger, &verdict.line, snapshot.kind())?,
        };
        let snapshot =
            launch::mask_more(snapshot, earlier.as_ref(), places).map_err(|error| Failure::about(subject, error))?;
        Self::of(ledger, subject, snapshot, BTreeSet::new())
    }

    fn of(ledger: &Ledger, subject: &str, snapshot: Snapshot, excepted: BTreeSet<String>) -> Result<Self, Failure> {
        if subject.starts_with('-') {
            return Err(Failure::about(
                subject,
                "a name cannot start with `-`, as commands would take it for an option",
            ));
        }
        let mut state = ledger.subject(subject)?;
        // Signing stores the snapshot again, which is the way back when git has no sound copy of it.
        let live = state.lines.values_mut().flat_map(|line| &mut line.live);
        let mends =
            live.filter(|live| live.fingerprint == snapshot.fingerprint()).any(|live| live.damaged.take().is_some());
        let verdict =
            gate::decide_lazily(ledger, &state, snapshot.kind(), snapshot.fingerprint(), || Ok(snapshot.clone()))?;
        Ok(Self { snapshot, verdict, excepted, mends })
    }

    /// Whether signing on these terms would add nothing.
    pub fn is_already_approved(&self, terms: &Terms) -> bool {
        let same_expiry = |until| self.verdict.baseline.as_ref().is_some_and(|approval| approval.until == Some(until));
        self.verdict.reason == Reason::Approved
            && !self.mends
            && terms.until.is_none_or(same_expiry)
            && self.verdict.pending().is_none()
            && (terms.keep || !self.verdict.line.rivals)
    }

    /// Signs the vote, and `further` decisions in the same entry.
    pub fn sign(
        &self,
        ledger: &Ledger,
        terms: &Terms,
        further: Vec<Statement>,
        signer: &dyn Signer,
    ) -> Result<Signature, Failure> {
        let mut vote = Approve::new(&self.verdict.subject, &self.snapshot);
        (vote.note, vote.until, vote.keep) = (terms.note.clone(), terms.until, terms.keep);
        vote.excepted.clone_from(&self.excepted);
        let statements = [Statement::Approve(vote)].into_iter().chain(further).collect();
        let receipt = ledger.append(statements, &[&self.snapshot], signer, Utc::now())?;
        Ok(Signature { outcome: receipt.outcomes.first().copied().unwrap_or(Outcome::Unchanged), entry: receipt.entry })
    }
}

fn item_key(name: &str, old: &Snapshot, new: &Snapshot) -> Result<String, Failure> {
    let exists = |key: &String| old.digest(key).or(new.digest(key)).is_some();
    [name.to_owned(), format!("tool/{name}")].into_iter().find(exists).ok_or_else(|| {
        let distance =
            |key: &&str| strsim::levenshtein(name.trim_start_matches("tool/"), key.trim_start_matches("tool/"));
        let failure =
            Failure::new(format!("--except {name}: neither the source nor the approved catalog has that item"));
        match old.keys().chain(new.keys()).min_by_key(distance) {
            Some(nearest) => failure.hint(format!("the nearest is {nearest}")),
            None => failure,
        }
    })
}
