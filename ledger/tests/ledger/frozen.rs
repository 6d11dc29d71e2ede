//! `tests/format-1` is a ledger as the first release wrote it, with every statement and field. Every later release
//! must open it whole and reach the same state. Never edit its files; a new format gets a folder of its own.

use std::path::Path;

use countersign_ledger::{Cadence, PassLevel, Role, Standing, Statement, Status};
use countersign_schemas::{Kind, Snapshot};

use crate::support::*;

fn frozen() -> Machine {
    let id = "sha256:411047d74122393d73061f5b51f1a529b04bf6b4f2afb798f7c1dafc46e5786d".parse().unwrap();
    Machine::with_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/format-1/ledger"), id)
}

#[test]
fn format_1_verifies_whole() {
    let machine = frozen();
    let found = machine.ledger().verify(&|_, _| {}).unwrap();
    assert_eq!((found.entries, found.snapshots, found.problems, found.notices), (23, 7, vec![], vec![]));
    let standings = Vec::from_iter(machine.ledger().log(None).unwrap().iter().map(|record| record.standing));
    let count = |standing| standings.iter().filter(|&&each| each == standing).count();
    assert_eq!((count(Standing::Valid), count(Standing::Void)), (20, 1));
}

#[test]
fn format_1_replays_to_the_same_trust_and_approvals() {
    let machine = frozen();
    let state = machine.ledger().state().unwrap();
    let roles = Vec::from_iter(state.trust.members.iter().map(|member| member.role));
    assert_eq!(roles, [Role::Admin, Role::Sensor, Role::Approver, Role::Compromised, Role::Removed]);
    let policy = &state.trust.policy;
    assert_eq!((policy.quorum, policy.pass, policy.block.len(), policy.require_listing), (2, PassLevel::None, 1, true));
    assert!(matches!(&state.trust.proposals[0].statement, Statement::Policy(new) if new.pass == PassLevel::Inferred));

    let lines = state.subjects.iter().flat_map(|subject| {
        subject.lines.iter().map(|(kind, line)| format!("{} {kind}: {} live", subject.name, line.live.len()))
    });
    let expected = [
        "gone catalog: 0 live",
        "notes catalog: 1 live",
        "notes launch: 1 live",
        "package manifest: 0 live",
        "skill bundle: 1 live",
        "spec document: 1 live",
    ];
    assert_eq!(Vec::from_iter(lines), expected);
    assert_eq!(state.subjects[0].lines[&Kind::Catalog].revoked().unwrap().note, "No longer used.");

    let notes = machine.line();
    let [old, live, proposed] = [1, 2, 3].map(|number| version(number).fingerprint());
    assert_eq!(
        (notes.superseded[0].fingerprint, notes.live[0].fingerprint, notes.pending[0].fingerprint),
        (old, live, proposed)
    );
    assert_eq!((notes.live[0].until, notes.live[0].votes.len(), notes.pending[0].keep), (Some(day(400)), 2, true));
    assert!(notes.live[0].excepted.contains("tool/delete"));

    let text = "# Notes\r\nRead\u{200b} them.\n";
    let skill = machine.ledger().snapshot(state.subjects[3].lines[&Kind::Bundle].live[0].fingerprint).unwrap();
    assert_eq!(skill.text(&Snapshot::text_digest(text)), Some(text));
}

#[test]
fn format_1_keeps_its_findings_and_can_be_written_to() {
    let machine = frozen();
    let ledger = machine.ledger();
    let detections = ledger.detections(None).unwrap();
    let judged = detections.iter().find(|detection| !detection.history.is_empty()).unwrap();
    assert_eq!(judged.id.hex(), "b847a346114cdaaf886cd6b5f3c8bd6121b015ec693251106f295fffefe5fd38");
    assert_eq!((detections.len(), judged.history.len(), judged.status()), (4, 6, Status::Resolved));
    assert_eq!(ledger.observations(Some(SUBJECT)).unwrap().len(), 2);
    let reviews = ledger.reviews().unwrap();
    assert_eq!(Vec::from_iter(reviews.watches.iter().map(|said| said.statement.every)), [Cadence::Quarter]);
    assert_eq!(reviews.walks[0].statement.ticket.as_deref(), Some("OPS-1"));

    machine.vote("admin", 3, day(30), |terms| terms.keep = true);
    assert_eq!((machine.live(), machine.problems()), (vec![2, 3], vec![]));
}
