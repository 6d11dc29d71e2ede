//! Whether one constraint follows from a shape of a single kind.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    Prover, Shape,
    evaluate::contains_range,
    number::{self, Bound},
};
use crate::catalog::schema::{
    document::{Constraint, Node, names},
    keywords::{self, Kinds},
};

impl<'a> Prover<'a> {
    /// Whether every value of `atom`, a shape of one kind, satisfies `constraint`.
    pub fn implies(&self, atom: &Shape<'a>, constraint: Constraint<'a>) -> bool {
        let satisfies = |value: &Value| self.satisfies(constraint, value) == Some(true);
        !constraint.governed().overlaps(atom.kinds)
            || self.spend(1)
                && (self.repeats(atom, constraint)
                    || self.follows(atom, constraint)
                    || self.values(atom).is_some_and(|values| values.iter().all(satisfies)))
    }

    /// Whether `atom` holds this very constraint, and its meaning does not depend on its neighbours.
    fn repeats(&self, atom: &Shape<'a>, Constraint { keyword, value, .. }: Constraint<'a>) -> bool {
        let mut own = atom.all(keyword);
        match keyword {
            "anyOf" | "oneOf" | "not" | "propertyNames" => own.any(|own| self.identical(own, value)),
            "enum" | "const" | "pattern" | "format" | "multipleOf" | "$ref" | "$dynamicRef" | "$recursiveRef" => {
                own.any(|own| own == value)
            }
            _ => false,
        }
    }

    fn follows(&self, atom: &Shape<'a>, constraint: Constraint<'a>) -> bool {
        let Constraint { node, keyword, value } = constraint;
        let inner = || self.shape([node.at(value)]);
        match keyword {
            "type" => Kinds::of_type(value).is_some_and(|kinds| kinds.overlaps(atom.kinds)),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                Bound::of(constraint).is_some_and(|bound| Bound::all(atom).any(|own| own.implies(bound, atom.kinds)))
            }
            "multipleOf" => {
                let divides = |step: &Value| number::is_multiple(step, value) == Some(true);
                atom.all(keyword).any(divides) || (atom.kinds == Kinds::INTEGER && divides(&1.into()))
            }
            "minLength" | "minItems" => Some(atom.least(keyword)) >= value.as_u64(),
            "minProperties" => Some(atom.least(keyword).max(atom.required().len() as u64)) >= value.as_u64(),
            "maxLength" | "maxItems" | "maxProperties" => Some(atom.most(keyword)) <= value.as_u64(),
            "pattern" => value.as_str().is_some_and(|outer| {
                let mut own = atom.all(keyword).filter_map(Value::as_str).chain([""]);
                own.any(|inner| self.pattern_within(inner, outer))
            }),
            "uniqueItems" => value == false || atom.most("maxItems") <= 1 || atom.all(keyword).any(|own| own == true),
            "required" => self.present(atom, None).is_superset(&names(value).collect()),
            "properties" => self.named_members_follow(atom, node),
            "patternProperties" | "additionalProperties" => {
                self.named_members_follow(atom, node) && self.other_members_follow(atom, node)
            }
            "propertyNames" => self.within(&self.shape(atom.children(keyword)).only(Kinds::STRING), &inner()),
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                node.map(keyword).all(|(name, rule)| self.dependency_follows(atom, name, rule))
            }
            "items" | "prefixItems" | "additionalItems" => (0..=atom.tuple_length().max(node.tuple().len()))
                .take_while(|&index| (index as u64) < atom.most("maxItems"))
                .all(|index| self.within_nested(&self.element(&atom.parts, index), &self.element(&[node], index))),
            "contains" => self.contains_follows(atom, node, &inner()),
            "not" => self.disjoint(atom, &inner()),
            "anyOf" => node.list(keyword).any(|branch| self.within(atom, &self.shape([branch]))),
            "oneOf" => self.one_of_follows(atom, node),
            "if" => self.conditional_follows(atom, node, node.at(value)),
            "then" | "else" | "minContains" | "maxContains" => true,
            "unevaluatedProperties" | "unevaluatedItems" => {
                let same_surroundings = |own: &Node| keywords::same_apart_from_notes(own.value, node.value);
                value == true || (self.same_draft && self.same_references && atom.parts.iter().any(same_surroundings))
            }
            _ => false,
        }
    }

    fn named_members_follow(&self, atom: &Shape<'a>, node: Node<'a>) -> bool {
        let declared: BTreeSet<_> =
            atom.properties().into_keys().chain(node.map("properties").map(|(name, _)| name)).collect();
        declared.into_iter().all(|name| match (self.member(&atom.parts, name), self.member(&[node], name)) {
            (Some(own), Some(theirs)) => self.within_nested(&own, &theirs),
            _ => false,
        })
    }

    /// Whether the properties that neither side names satisfy the patterns and `additionalProperties` of `node`.
    pub fn other_members_follow(&self, atom: &Shape<'a>, node: Node<'a>) -> bool {
        let fits = |own: Option<Node<'a>>, theirs| self.within_nested(&self.shape(own), &self.shape([theirs]));
        let own_patterns = || atom.parts.iter().flat_map(|part| part.map("patternProperties"));
        // Each such property falls under one of a part's patterns, or else under its `additionalProperties`.
        let some_part_fits = |theirs, is_exempt: &dyn Fn(&str) -> bool| {
            fits(None, theirs)
                || atom.parts.iter().any(|part| {
                    fits(part.child("additionalProperties"), theirs)
                        && part
                            .map("patternProperties")
                            .all(|(pattern, own)| is_exempt(pattern) || fits(Some(own), theirs))
                })
        };
        let pattern_follows = |(pattern, theirs)| {
            own_patterns()
                .any(|(own_pattern, own)| self.pattern_within(pattern, own_pattern) && fits(Some(own), theirs))
                || some_part_fits(theirs, &|_| false)
        };
        let covered: Vec<_> = own_patterns()
            .map(|(own, _)| own)
            .filter(|own| node.map("patternProperties").any(|(pattern, _)| self.pattern_within(own, pattern)))
            .collect();
        node.map("patternProperties").all(pattern_follows)
            && node
                .child("additionalProperties")
                .is_none_or(|theirs| some_part_fits(theirs, &|own| covered.contains(&own)))
    }

    /// The properties that an object of `shape` must have, if it also has `given`.
    fn present(&self, shape: &Shape<'a>, given: Option<&'a str>) -> BTreeSet<&'a str> {
        let mut present = shape.required();
        present.extend(given);
        let triggered = self.dependents(shape, &present);
        present.extend(triggered.iter().flat_map(|rule| names(rule.value)));
        present
    }

    /// The lists of names and the schemas that apply because an object of `shape` has the properties `present`.
    fn dependents(&self, shape: &Shape<'a>, present: &BTreeSet<&str>) -> Vec<Node<'a>> {
        let all = shape.parts.iter().flat_map(|part| part.dependencies());
        all.filter(|(name, _)| self.spend(1) && present.contains(name)).map(|(_, rule)| rule).collect()
    }

    /// `atom` with each schema that applies once an object has `given`: by a dependency, or by an `if` that only asks
    /// what is present.
    fn with_consequences(&self, atom: &Shape<'a>, given: Option<&'a str>) -> Shape<'a> {
        if atom.kinds != Kinds::OBJECT {
            return atom.clone();
        }
        let present = self.present(atom, given);
        let is_met = |condition: Node<'a>| {
            let condition = self.shape([condition]);
            let asks_for_present = |asked: Constraint| match asked.keyword {
                "required" => names(asked.value).all(|name| present.contains(name)),
                keyword => keyword == "type",
            };
            condition.kinds.overlaps(Kinds::OBJECT) && condition.constraints().all(asks_for_present)
        };
        let thens =
            atom.parts.iter().filter(|part| part.child("if").is_some_and(is_met)).filter_map(|part| part.child("then"));
        let schemas = self.dependents(atom, &present).into_iter().filter(|rule| !rule.value.is_array());
        self.join(atom, thens.chain(schemas))
    }

    fn dependency_follows(&self, atom: &Shape<'a>, name: &'a str, rule: Node<'a>) -> bool {
        let known = self.with_consequences(atom, Some(name));
        if rule.value.is_array() {
            self.present(&known, Some(name)).is_superset(&names(rule.value).collect())
        } else {
            self.within(&known, &self.shape([rule]))
        }
    }

    fn contains_follows(&self, atom: &Shape<'a>, node: Node<'a>, wanted: &Shape<'a>) -> bool {
        let (least, most) = contains_range(node);
        let own = || {
            atom.parts.iter().filter_map(|&part| Some((contains_range(part), self.shape([part.child("contains")?]))))
        };
        (least == 0 || own().any(|((own_least, _), own)| own_least >= least && self.within_nested(&own, wanted)))
            && (most == u64::MAX
                || own().any(|((_, own_most), own)| own_most <= most && self.within_nested(wanted, &own)))
    }

    fn one_of_follows(&self, atom: &Shape<'a>, node: Node<'a>) -> bool {
        let branches: Vec<_> = node.list("oneOf").collect();
        let has_same_branches = |part: &Node<'a>| {
            let mut unmatched: Vec<_> = part.list("oneOf").collect();
            unmatched.len() == branches.len()
                && branches.iter().all(|&branch| {
                    let found = unmatched.iter().position(|&own| self.equivalent(own, branch));
                    found.map(|index| unmatched.remove(index)).is_some()
                })
        };
        let mut overlapping =
            branches.iter().map(|&branch| self.shape([branch])).filter(|branch| !self.disjoint(atom, branch));
        match (overlapping.next(), overlapping.next()) {
            (Some(only), None) if self.within(atom, &only) => true,
            _ => atom.parts.iter().any(has_same_branches),
        }
    }

    fn conditional_follows(&self, atom: &Shape<'a>, node: Node<'a>, condition: Node<'a>) -> bool {
        let own =
            |branch: &'static str| atom.parts.iter().filter_map(move |part| part.child("if").zip(part.child(branch)));
        let then_follows = |then| {
            let applying = own("then").filter(|&(own, _)| self.node_within(condition, own)).map(|(_, then)| then);
            self.disjoint(atom, &self.shape([condition]))
                || self.within(
                    &self.with_consequences(&self.join(atom, applying.chain([condition])), None),
                    &self.shape([then]),
                )
        };
        let else_follows = |otherwise| {
            let applying =
                own("else").filter(|&(own, _)| self.node_within(own, condition)).map(|(_, otherwise)| otherwise);
            self.within(atom, &self.shape([condition]))
                || self.within(&self.join(atom, applying), &self.shape([otherwise]))
        };
        node.child("then").is_none_or(then_follows) && node.child("else").is_none_or(else_follows)
    }
}
