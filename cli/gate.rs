//! The one decision. `check`, the hooks, the proxy and the install gate all ask it, and it never writes an approval.

use chrono::Utc;
use countersign_capture::launch;
use countersign_ledger::{Approval, Ledger, Line, PassLevel, Policy, Revocation, SubjectState, Superseded};
use countersign_schemas::{Basis, Change, Class, Digest, Kind, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    compare,
    error::{Exit, Failure},
};

/// Why something passes or is blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Exactly this snapshot is approved.
    Approved,
    /// It differs from an approved snapshot only as the policy allows.
    WithinPolicy,
    /// It differs from every approved snapshot by more than the policy allows.
    Changed,
    /// Nothing of this kind is approved under this name.
    NeverApproved,
    /// This snapshot, or the whole subject, was revoked.
    Revoked,
    /// The approval has run out.
    Expired,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub subject: String,
    pub kind: Kind,
    pub fingerprint: Digest,
    pub reason: Reason,
    /// The approval that `changes` are measured from. Without one they are measured from nothing.
    pub baseline: Option<Approval>,
    /// Worst first.
    pub changes: Vec<Change>,
    pub policy: Policy,
    /// All that the ledger knows of this subject and kind.
    pub line: Line,
}

/// Judges `snapshot` as the current state of `subject`.
pub fn decide(ledger: &Ledger, subject: &str, snapshot: &Snapshot) -> Result<Verdict, Failure> {
    decide_lazily(ledger, &ledger.subject(subject)?, snapshot.kind(), snapshot.fingerprint(), || Ok(snapshot.clone()))
}

/// [`decide`], for a caller that has the fingerprint at hand. `load` runs only if that is not the approved one.
pub fn decide_lazily(
    ledger: &Ledger,
    state: &SubjectState,
    kind: Kind,
    fingerprint: Digest,
    load: impl FnOnce() -> Result<Snapshot, Failure>,
) -> Result<Verdict, Failure> {
    let line = state.lines.get(&kind).cloned().unwrap_or_default();
    if let Some(damage) = line.live.iter().find_map(|approval| approval.damaged.as_ref()) {
        return Err(Failure::new(damage).with_exit(Exit::Untrusted));
    }
    let verdict = |reason, fingerprint, baseline: Option<&Approval>, changes| Verdict {
        subject: state.name.clone(),
        kind,
        fingerprint,
        reason,
        baseline: baseline.cloned(),
        changes,
        policy: state.policy.clone(),
        line: line.clone(),
    };
    let now = Utc::now();
    let is_revoked = |fingerprint| line.revocation_of(fingerprint).is_some();
    let exact = line.approval_of(fingerprint).filter(|approval| !approval.is_expired(now) && !is_revoked(fingerprint));
    if exact.is_some() {
        return Ok(verdict(Reason::Approved, fingerprint, exact, Vec::new()));
    }

    let snapshot = load()?;
    if (snapshot.kind(), snapshot.fingerprint()) != (kind, fingerprint) {
        return Err(Failure::about(&state.name, "the snapshot changed while it was being checked"));
    }
    let mut candidates = Vec::new();
    for approval in line.live.iter().rev() {
        let approved = ledger.snapshot(approval.fingerprint)?;
        let current = launch::keep_masks(&snapshot, &approved);
        let changes = compare::changes_among_subjects(ledger, &state.name, &approved, &current)?;
        let reason = match () {
            () if is_revoked(fingerprint) || is_revoked(current.fingerprint()) => Reason::Revoked,
            () if approval.is_expired(now) => Reason::Expired,
            () if current == approved => Reason::Approved,
            () if changes.iter().any(|change| blocks(&state.policy, change)) => Reason::Changed,
            () => Reason::WithinPolicy,
        };
        candidates.push(verdict(reason, current.fingerprint(), Some(approval), changes));
    }
    // A snapshot must pass whole against one approval. If none lets it, the nearest makes the shortest review.
    let nearest = candidates.into_iter().min_by_key(|candidate| {
        let is_other = |reason| candidate.reason != reason;
        (
            is_other(Reason::Revoked),
            !candidate.passes(),
            candidate.class(),
            !is_other(Reason::Expired),
            candidate.changes.len(),
        )
    });
    if let Some(nearest) = nearest {
        return Ok(nearest);
    }
    let current = match last_reviewed(ledger, &line, kind)? {
        Some(reviewed) => launch::keep_masks(&snapshot, &reviewed),
        None => snapshot,
    };
    let reason =
        if is_revoked(fingerprint) || line.revoked().is_some() { Reason::Revoked } else { Reason::NeverApproved };
    let changes = compare::changes_among_subjects(ledger, &state.name, &Snapshot::empty(kind), &current)?;
    Ok(verdict(reason, current.fingerprint(), None, changes))
}

/// The launch entry that was last voted on. Its masks still hide secrets once it is revoked, or while it is pending.
pub fn last_reviewed(ledger: &Ledger, line: &Line, kind: Kind) -> Result<Option<Snapshot>, Failure> {
    let revoked = line.revocations.iter().filter(|revocation| !revocation.remembered);
    let revoked = revoked.flat_map(|revocation| revocation.fingerprints.iter().copied());
    let last = revoked.chain(line.pending.iter().map(|votes| votes.fingerprint)).last();
    Ok(last.filter(|_| kind == Kind::Launch).map(|fingerprint| ledger.snapshot(fingerprint)).transpose()?)
}

/// Whether `policy` stops this change.
fn blocks(policy: &Policy, change: &Change) -> bool {
    let is_sure_enough = match change.basis {
        Basis::Proven => policy.pass >= PassLevel::Proven,
        Basis::Inferred => policy.pass >= PassLevel::Inferred,
        Basis::Unproven => false,
    };
    let is_cleared = change.class == Class::Cosmetic && is_sure_enough;
    policy.block.contains(&change.rule) || !(is_cleared || policy.allow.contains(&change.rule))
}

impl Verdict {
    pub fn passes(&self) -> bool {
        matches!(self.reason, Reason::Approved | Reason::WithinPolicy)
    }

    pub fn class(&self) -> Class {
        Class::of(&self.changes)
    }

    /// The changes that the policy stops, worst first. Empty unless they are the reason for a block.
    pub fn blocking(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| self.reason == Reason::Changed && blocks(&self.policy, change))
    }

    /// Whether one item, such as `tool/search`, is to be withheld while the rest keeps working.
    pub fn blocks_item(&self, key: &str) -> bool {
        match self.reason {
            Reason::Changed => self.blocking().any(|change| change.item == key || change.item.is_empty()),
            _ => !self.passes(),
        }
    }

    pub fn revocation(&self) -> Option<&Revocation> {
        self.line.revocation_of(self.fingerprint).or(self.line.revoked()).filter(|_| self.reason == Reason::Revoked)
    }

    /// When this very snapshot was approved and replaced, if it is an earlier version come back.
    pub fn rollback(&self) -> Option<&Superseded> {
        self.line.rollback_to(self.fingerprint).filter(|_| self.reason != Reason::Approved)
    }

    /// The votes for this very snapshot that wait for more.
    pub fn pending(&self) -> Option<&Approval> {
        self.line.pending.iter().find(|votes| votes.fingerprint == self.fingerprint)
    }

    /// The reason as a phrase. It holds none of the server's text, so it may be shown to a model.
    pub fn phrase(&self) -> String {
        match self.reason {
            Reason::Approved => "unchanged".into(),
            Reason::WithinPolicy => format!("{} changes, within policy", self.class()),
            Reason::Changed if self.class() == Class::Cosmetic => {
                "cosmetic changes that the policy does not pass".into()
            }
            Reason::Changed => format!("{} changes", self.class()),
            Reason::NeverApproved if self.pending().is_some() => "waiting for more signatures".into(),
            Reason::NeverApproved => "never approved".into(),
            Reason::Revoked => "revoked".into(),
            Reason::Expired => "the approval has expired".into(),
        }
    }
}
