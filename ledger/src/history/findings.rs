//! What sensors saw and what people made of it.

use std::collections::{BTreeMap, btree_map::Entry as Slot};

use countersign_schemas::Digest;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Detect, Dispose, Ledger, Observe, Review, Signed, Standing, Statement, Status, Walk, Watch,
    error::Result,
    replay::{self, Thread},
    statement::REVIEWS,
};

/// A statement that counts, with who made it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Said<T> {
    /// Who signed it, and when.
    pub signed: Signed,
    /// What it says.
    pub statement: T,
}

/// One judgement in a detection's history.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Disposition {
    /// Who decided, and when.
    pub signed: Signed,
    /// What they decided.
    pub dispose: Dispose,
    /// Whether nothing has replaced it. Two current ones are rivals from two branches.
    pub current: bool,
}

/// A detection with its history.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Detection {
    /// The id that [`Detect::id`] gives.
    pub id: Digest,
    /// What was detected. If several machines reported it, the first report of the highest severity.
    pub detect: Detect,
    /// Whose sensor first reported it, and when.
    pub signed: Signed,
    /// Every judgement on it, oldest first.
    pub history: Vec<Disposition>,
}

impl Detection {
    /// The judgements that stand: none, one, or rivals from two branches.
    pub fn current(&self) -> impl Iterator<Item = &Disposition> {
        self.history.iter().filter(|disposition| disposition.current)
    }

    /// Where it stands. Of rival judgements the least advanced wins, so it is open while any of them says so.
    pub fn status(&self) -> Status {
        self.current().map(|disposition| disposition.dispose.status).min().unwrap_or(Status::New)
    }
}

/// What is watched, and the walks that were made.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reviews {
    /// The watches in force, by subject. Two for one subject are rivals from two branches.
    pub watches: Vec<Said<Watch>>,
    /// Every walk, oldest first.
    pub walks: Vec<Said<Walk>>,
}

impl Ledger {
    /// The observations of one subject, or of all. Oldest first.
    pub fn observations(&self, subject: Option<&str>) -> Result<Vec<Said<Observe>>> {
        let observations = self.valid_sightings(subject)?.filter_map(|(signed, statement)| match statement {
            Statement::Observe(statement) => Some(Said { signed, statement }),
            _ => None,
        });
        Ok(observations.collect())
    }

    /// The detections of one subject, or of all, whatever their status. Oldest first.
    pub fn detections(&self, subject: Option<&str>) -> Result<Vec<Detection>> {
        let mut by_subject: BTreeMap<String, BTreeMap<Digest, Detection>> = BTreeMap::new();
        for (signed, statement) in self.valid_sightings(subject)? {
            let Statement::Detect(detect) = statement else { continue };
            match by_subject.entry(detect.subject.clone()).or_default().entry(detect.id()) {
                Slot::Vacant(slot) => {
                    slot.insert(Detection { id: detect.id(), detect, signed, history: Vec::new() });
                }
                Slot::Occupied(mut known) if detect.severity > known.get().detect.severity => {
                    known.get_mut().detect = detect
                }
                Slot::Occupied(_) => {}
            }
        }
        let view = self.view()?;
        let mut all = Vec::new();
        for (name, detections) in by_subject {
            let entries = self.read_thread(&view, &name)?;
            let mut histories = replay::dispositions(&Thread::replay(&name, &entries, &view.chain));
            for (id, detection) in detections {
                let history = histories.remove(&id).unwrap_or_default().into_iter().map(|stated| Disposition {
                    signed: stated.entry.signed(),
                    dispose: stated.statement.clone(),
                    current: stated.current,
                });
                all.push(Detection { history: history.collect(), ..detection });
            }
        }
        all.sort_by_key(|detection| (detection.signed.time, detection.id));
        Ok(all)
    }

    /// The watches in force and all walks.
    pub fn reviews(&self) -> Result<Reviews> {
        let view = self.view()?;
        let entries = self.read_thread(&view, REVIEWS)?;
        let thread = Thread::replay(REVIEWS, &entries, &view.chain);
        let watches = (replay::watches(&thread).into_values().flatten())
            .filter(|stated| stated.current && !stated.statement.ended)
            .map(|stated| Said { signed: stated.entry.signed(), statement: stated.statement.clone() });
        let walks = thread.statements().filter_map(|(_, decision, statement)| match statement {
            Statement::Review(Review::Walk(walk)) if decision.standing <= Standing::Dormant => {
                Some(Said { signed: decision.entry.signed(), statement: walk.clone() })
            }
            _ => None,
        });
        Ok(Reviews { watches: watches.collect(), walks: walks.collect() })
    }

    pub(crate) fn valid_sightings(&self, subject: Option<&str>) -> Result<impl Iterator<Item = (Signed, Statement)>> {
        let valid = self.sightings(subject)?.into_iter().filter(|record| record.standing == Standing::Valid);
        let statements = valid.flat_map(|record| std::iter::repeat(record.signed).zip(record.statements));
        Ok(statements.filter(move |(_, statement)| subject.is_none() || statement.thread() == subject))
    }
}
