//! Detections, dispositions, observations and reviews.

use countersign_ledger::*;
use countersign_schemas::{Class, Kind};

use crate::support::*;

fn drift(to: u32) -> Detect {
    Detect::new(
        SUBJECT,
        Some(version(1).fingerprint()),
        &version(to),
        "a_rule",
        Class::CapabilityExpanding,
        Severity::Medium,
    )
}

fn record(machine: &Machine, statement: Statement) -> Outcome {
    let snapshots = [&version(1), &version(2), &version(3)];
    machine.ledger().append(vec![statement], &snapshots, &key("admin/sensor"), day(2)).unwrap().outcomes[0]
}

#[test]
fn the_same_drift_is_one_detection_from_any_machine() {
    let one = Machine::team(1);
    let other = one.fresh_clone();
    assert_eq!(record(&one, Statement::Detect(drift(2))), Outcome::Applied);
    assert_eq!(record(&one, Statement::Detect(drift(2))), Outcome::Unchanged);
    let mut worse = drift(2);
    worse.severity = Severity::High;
    record(&other, Statement::Detect(worse.clone()));
    one.pull(&other);
    assert_eq!(Vec::from_iter(one.ledger().detections(None).unwrap().into_iter().map(|found| found.detect)), [worse]);

    let mut two_faced = drift(2);
    two_faced.divergence = Some(Divergence::new(Sight::new(day(1), None, None), Sight::new(day(2), None, None)).into());
    for different in [drift(3), two_faced] {
        assert_eq!(record(&one, Statement::Detect(different)), Outcome::Applied);
    }
    assert!(one.live().is_empty() && one.ledger().detections(Some("another")).unwrap().is_empty());
}

#[test]
fn rival_dispositions_both_show_until_one_replaces_them_and_none_approves() {
    let one = Machine::team(1);
    record(&one, Statement::Detect(drift(2)));
    let dispose = |status| Statement::Dispose(Dispose::new(&drift(2), status));
    let detection = || one.ledger().detections(Some(SUBJECT)).unwrap().remove(0);
    one.refuses("first", dispose(Status::RiskAccepted), "needs a note");
    one.sign("first", dispose(Status::Acknowledged));
    assert_eq!(one.sign("first", dispose(Status::Acknowledged)), Outcome::Unchanged);
    let other = one.fresh_clone();
    one.sign("first", dispose(Status::Resolved));
    other.sign("second", dispose(Status::InProgress));
    one.pull(&other);
    assert_eq!((detection().current().count(), detection().status()), (2, Status::InProgress));
    one.sign("second", dispose(Status::Resolved));
    assert_eq!(
        (detection().current().count(), detection().status(), detection().history.len()),
        (1, Status::Resolved, 4)
    );
    assert!(one.live().is_empty());
    assert!(matches!(one.ledger().lookup(&drift(2).id().short()), Ok(Found::Detection(found)) if found == detection()));
}

#[test]
fn sightings_outlive_their_sensor_unless_it_was_compromised() {
    let machine = Machine::team(1);
    record(&machine, Statement::Observe(Observe::new(SUBJECT, &version(1), Vantage::Agent)));
    machine.sign("admin", member("admin/sensor", Role::Removed));
    assert_eq!(machine.ledger().observations(Some(SUBJECT)).unwrap()[0].statement.vantage, Vantage::Agent);
    machine.sign("admin", member("admin/sensor", Role::Compromised));
    assert_eq!((machine.ledger().observations(None).unwrap(), machine.problems()), (vec![], vec![]));
}

#[test]
fn a_watch_is_replaced_or_ended_and_walks_outlive_their_signer() {
    let machine = Machine::team(1);
    let watch = |every, ended| {
        let mut watch = Watch::new("spec", Kind::Document, "spec.json", every);
        watch.ended = ended;
        Statement::Review(Review::Watch(watch))
    };
    let cadences =
        || Vec::from_iter(machine.ledger().reviews().unwrap().watches.iter().map(|said| said.statement.every));
    machine.sign("first", watch(Cadence::Quarter, false));
    machine.sign("first", watch(Cadence::Week, false));
    assert_eq!(machine.sign("second", watch(Cadence::Week, false)), Outcome::Unchanged);
    let walk = Walk::new(day(1).date_naive(), vec![Artifact::new("spec", ArtifactResult::Skipped)]);
    machine.sign("first", Statement::Review(Review::Walk(walk)));
    machine.sign("admin", member("first", Role::Removed));
    assert_eq!(cadences(), [Cadence::Week]);
    assert!(!machine.ledger().reviews().unwrap().walks[0].statement.complete);
    machine.sign("second", watch(Cadence::Week, true));
    assert_eq!((cadences(), machine.ledger().log(Some("spec")).unwrap().len()), (vec![], 4));
    assert_eq!(machine.ledger().subjects().unwrap(), [""; 0]);
}
