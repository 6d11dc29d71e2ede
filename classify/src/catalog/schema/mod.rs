//! Compares two JSON Schemas by what they accept and by what they tell a model.
//!
//! [`walk`] goes through both side by side and names each difference, asking [`logic`] what follows from what.

mod document;
mod keywords;
mod logic;
mod place;
mod walk;
mod witness;

use serde_json::Value;

use super::report::Report;
use document::Document;
pub(super) use keywords::is_reserved;
pub(super) use logic::number::compare as compare_numbers;

/// Which of a tool's schemas is compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
}

/// Grades the schema at `pointer`. One that is missing or null accepts anything.
pub(super) fn diff(report: &mut Report, side: Side, pointer: &str, old: Option<&Value>, new: Option<&Value>) {
    let (old_absent, new_absent) = (Value::Null, Value::Null);
    let old = Document::new(old.unwrap_or(&old_absent), pointer);
    let new = Document::new(new.unwrap_or(&new_absent), pointer);
    walk::run(report, side, &old, &new, &logic::Prover::new(&old, &new));
}
