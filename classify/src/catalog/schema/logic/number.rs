//! Exact comparison of numbers and numeric bounds. A double cannot tell neighbouring 64-bit integers apart.

use std::cmp::Ordering;

use serde_json::Value;

use super::Shape;
use crate::catalog::schema::{document::Constraint, keywords::Kinds};

/// Every integral double below this size converts to `i128` exactly.
const EXACT_BELOW: f64 = 1e30;

pub(in crate::catalog::schema) fn integer(number: &Value) -> Option<i128> {
    let integral = || number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT_BELOW);
    number.as_number()?.as_i128().or_else(|| integral().map(|float| float as i128))
}

pub(in crate::catalog) fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (integer(left), integer(right)) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

/// One of `minimum`, `maximum` and their exclusive forms.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    limit: &'a Value,
    /// How an accepted value compares with the limit.
    side: Ordering,
    is_exclusive: bool,
}

impl<'a> Bound<'a> {
    pub fn of(constraint: Constraint<'a>) -> Option<Self> {
        let (side, is_exclusive) = match constraint.keyword {
            "minimum" => (Ordering::Greater, false),
            "exclusiveMinimum" => (Ordering::Greater, true),
            "maximum" => (Ordering::Less, false),
            "exclusiveMaximum" => (Ordering::Less, true),
            _ => return None,
        };
        Some(Self { limit: constraint.value, side, is_exclusive })
    }

    pub fn all(shape: &Shape<'a>) -> impl Iterator<Item = Self> {
        shape.constraints().filter_map(Self::of)
    }

    pub fn accepts(self, number: &Value) -> bool {
        compare(number, self.limit).is_some_and(|order| order == self.side || (order.is_eq() && !self.is_exclusive))
    }

    /// Whether every number of this `kind` that passes this bound passes `other`.
    pub fn implies(self, other: Self, kind: Kinds) -> bool {
        self.side == other.side
            && match (self.last_integer(), other.last_integer()) {
                (Some(own), Some(theirs)) if kind == Kinds::INTEGER => own.cmp(&theirs) != self.side.reverse(),
                _ if self.limit == other.limit && (self.is_exclusive || kind != Kinds::of(self.limit)) => true,
                _ => other.accepts(self.limit),
            }
    }

    /// Whether no number passes both.
    pub fn excludes(self, other: Self) -> bool {
        self.side != other.side && !(self.accepts(other.limit) && other.accepts(self.limit))
    }

    /// The accepted integer nearest to the limit.
    fn last_integer(self) -> Option<i128> {
        let inward = self.side as i128;
        match integer(self.limit) {
            Some(limit) => Some(limit + if self.is_exclusive { inward } else { 0 }),
            None => {
                let limit = self.limit.as_f64().filter(|limit| limit.abs() < EXACT_BELOW)?;
                Some(if inward > 0 { limit.ceil() } else { limit.floor() } as i128)
            }
        }
    }
}

/// The least and the greatest integer within the bounds of `shape`.
pub(in crate::catalog::schema) fn integer_range(shape: &Shape) -> (Option<i128>, Option<i128>) {
    let limits = |side| Bound::all(shape).filter(move |bound| bound.side == side).filter_map(Bound::last_integer);
    (limits(Ordering::Greater).max(), limits(Ordering::Less).min())
}

/// Whether `number` is a multiple of `step`. Validators round fractions in different ways, so most are left undecided.
pub(super) fn is_multiple(number: &Value, step: &Value) -> Option<bool> {
    let is_power_of_two = |step: f64| (1..=10).any(|power| step * f64::from(1 << power) == 1.0);
    match (integer(number), integer(step)) {
        (Some(number), Some(step)) => Some(number.checked_rem(step)? == 0),
        (None, Some(_)) if Kinds::of(number) == Kinds::FRACTION => Some(false),
        _ => step
            .as_f64()
            .filter(|&step| is_power_of_two(step))
            .zip(number.as_f64())
            .map(|(step, number)| number % step == 0.0),
    }
}
