//! Checks one value against a subschema. `None` stands for "validators may differ, or this cannot tell".

use std::collections::HashSet;

use serde_json::Value;

use super::{
    Prover, Shape,
    number::{self, Bound},
};
use crate::catalog::schema::{
    document::{Constraint, Node, names},
    keywords::Kinds,
};

impl<'a> Prover<'a> {
    pub fn accepts(&self, shape: &Shape<'a>, value: &Value) -> Option<bool> {
        if !shape.kinds.overlaps(Kinds::of(value)) {
            return Some(false);
        }
        self.deeper(|| all(shape.constraints().map(|constraint| self.satisfies(constraint, value))))?
    }

    fn node_accepts(&self, node: Node<'a>, value: &Value) -> Option<bool> {
        self.accepts(&self.shape([node]), value)
    }

    pub fn satisfies(&self, constraint: Constraint<'a>, value: &Value) -> Option<bool> {
        let Constraint { node, keyword, value: argument } = constraint;
        if !constraint.governed().overlaps(Kinds::of(value)) {
            return Some(true);
        }
        let members = || value.as_object().into_iter().flatten();
        let elements = || value.as_array().into_iter().flatten();
        let size =
            || value.as_str().map_or_else(|| members().count() + elements().count(), |text| text.chars().count());
        let has_all = |list| Some(names(list).all(|name| value.get(name).is_some()));
        match keyword {
            "type" => Some(Kinds::of_type(argument)?.overlaps(Kinds::of(value))),
            "const" => Some(argument == value),
            "enum" => Some(self.lists(argument, value)),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                Some(Bound::of(constraint)?.accepts(value))
            }
            "multipleOf" => number::is_multiple(value, argument),
            "minLength" | "minItems" | "minProperties" => Some(size() as u64 >= argument.as_u64()?),
            "maxLength" | "maxItems" | "maxProperties" => Some(size() as u64 <= argument.as_u64()?),
            "pattern" => self.matches(argument.as_str()?, value.as_str()?),
            "uniqueItems" => Some(argument == false || elements().collect::<HashSet<_>>().len() == size()),
            "required" => has_all(argument),
            "properties" | "patternProperties" | "additionalProperties" => {
                all(members().map(|(name, member)| self.accepts(&self.member(&[node], name)?, member)))
            }
            "propertyNames" => {
                all(members().map(|(name, _)| self.node_accepts(node.at(argument), &name.as_str().into())))
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                let present = node.map(keyword).filter(|(name, _)| value.get(name).is_some());
                all(present.map(|(_, rule)| {
                    if rule.value.is_array() { has_all(rule.value) } else { self.node_accepts(rule, value) }
                }))
            }
            "items" | "prefixItems" | "additionalItems" => {
                all(elements().enumerate().map(|(index, element)| self.accepts(&self.element(&[node], index), element)))
            }
            "contains" => {
                let (least, most) = contains_range(node);
                count_is_in(elements().map(|element| self.node_accepts(node.at(argument), element)), least, most)
            }
            "not" => self.node_accepts(node.at(argument), value).map(|accepted| !accepted),
            "anyOf" | "oneOf" => {
                let most = if keyword == "oneOf" { 1 } else { u64::MAX };
                count_is_in(node.list(keyword).map(|branch| self.node_accepts(branch, value)), 1, most)
            }
            "if" => {
                let outcome = |branch| node.child(branch).map_or(Some(true), |branch| self.node_accepts(branch, value));
                let (then, otherwise) = (outcome("then"), outcome("else"));
                if self.node_accepts(node.at(argument), value)? { then } else { otherwise }
            }
            "then" | "else" | "minContains" | "maxContains" => Some(true),
            _ => None,
        }
    }
}

/// How many elements must match `contains`.
pub(super) fn contains_range(node: Node) -> (u64, u64) {
    let count = |keyword| node.get(keyword).and_then(Value::as_u64);
    (count("minContains").unwrap_or(1), count("maxContains").unwrap_or(u64::MAX))
}

/// Visits every answer, so that the steps spent here bound the work of any other validator.
fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    count_is_in(answers.map(|answer| answer.map(|accepted| !accepted)), 0, 0)
}

fn count_is_in(answers: impl Iterator<Item = Option<bool>>, least: u64, most: u64) -> Option<bool> {
    let (mut sure, mut possible) = (0, 0);
    for answer in answers {
        sure += u64::from(answer == Some(true));
        possible += u64::from(answer != Some(false));
    }
    if possible < least || sure > most { Some(false) } else { (sure >= least && possible <= most).then_some(true) }
}
