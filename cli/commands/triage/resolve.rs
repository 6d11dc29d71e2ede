//! Where approvals meet detections: what `approve --detection` signs, and which detections an approval closes.

use chrono::Utc;
use countersign_capture::launch;
use countersign_ledger::{Detection, Dispose, Ledger, Signer, Status};
use countersign_schemas::{Digest, Snapshot};

use super::case;
use crate::{approval::Draft, error::Failure, gate::Reason, output};

/// The snapshot of a detection, ready for approval.
pub struct Detected {
    pub id: Digest,
    pub subject: String,
    pub snapshot: Snapshot,
    /// Where it came from, for the review.
    pub label: String,
    pub is_resolved: bool,
}

impl Detected {
    /// The detection with this id or prefix.
    pub fn find(ledger: &Ledger, typed: &str) -> Result<Self, Failure> {
        Self::of(ledger, &case::find_one(ledger, typed)?)
    }

    pub(super) fn of(ledger: &Ledger, detection: &Detection) -> Result<Self, Failure> {
        let (id, detect) = (detection.id, &detection.detect);
        let snapshot = case::observed(ledger, detect)?;
        if launch::has_withheld(&snapshot) {
            let cause =
                "its new values were never recorded, in case one is a secret, so it cannot be approved from here";
            return Err(Failure::about(format!("detection {}", id.short()), cause)
                .hint(format!("approve the config itself, which also resolves it: {}", output::command(["approve"]))));
        }
        let vantage = if detect.divergence.is_some() { "the agent's vantage in " } else { "" };
        Ok(Self {
            id,
            subject: detect.subject.clone(),
            snapshot,
            label: format!("{vantage}detection {}", id.short()),
            is_resolved: detection.status() == Status::Resolved,
        })
    }
}

/// The dispositions to sign with `draft`, which was made from `seen`. They resolve the detection that was `named`, and
/// each open one of drift to `seen`; but none while the vote would still wait for a quorum.
pub fn resolutions(
    ledger: &Ledger,
    draft: &Draft,
    seen: &Snapshot,
    named: Option<Digest>,
    signer: &dyn Signer,
) -> Result<Vec<Dispose>, Failure> {
    if !completes_quorum(ledger, draft, signer)? {
        return Ok(Vec::new());
    }
    let is_of_seen = |Detection { detect, .. }: &Detection| {
        let as_recorded = || {
            let approved = detect.baseline.and_then(|fingerprint| ledger.snapshot(fingerprint).ok());
            launch::withhold_new_values(seen, approved.as_ref()).fingerprint()
        };
        detect.kind == seen.kind()
            && detect.divergence.is_none()
            && (detect.observed == seen.fingerprint() || detect.observed == as_recorded())
    };
    let closes = |detection: &Detection| match named == Some(detection.id) {
        true => detection.status() != Status::Resolved,
        false => detection.status().is_open() && is_of_seen(detection),
    };
    let note = match draft.excepted.len() {
        0 => "Approved.".to_owned(),
        excepted => format!("Approved, but for {}.", output::count(excepted, "item")),
    };
    let resolve = |detection| case::judgement(&detection, Status::Resolved, Some(note.clone()));
    Ok(ledger.detections(Some(&draft.verdict.subject))?.into_iter().filter(closes).map(resolve).collect())
}

fn completes_quorum(ledger: &Ledger, draft: &Draft, signer: &dyn Signer) -> Result<bool, Failure> {
    let trust = ledger.trust()?;
    let person = trust.member(&signer.public_key()).map(|member| &member.person);
    let pending = draft.verdict.pending().filter(|votes| !votes.is_expired(Utc::now()));
    let others = pending.map_or(0, |votes| votes.votes.iter().filter(|vote| Some(&vote.person) != person).count());
    Ok(draft.verdict.reason == Reason::Approved || others + 1 >= trust.policy.quorum as usize)
}
