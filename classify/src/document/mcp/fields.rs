//! Compares one type field by field. Fields that only moved behind a reference have not changed.

use std::{
    collections::{BTreeSet, HashSet},
    ptr,
};

use countersign_schemas::{Change, limits::watch::SCHEMA_DEPTH};
use serde_json::Value;

use super::{
    presence,
    schema::{Schema, Shape},
};
use crate::{
    document::{JSON, clip},
    rules::{self, Rule},
};

pub(super) struct Comparison<'a> {
    old: &'a Schema<'a>,
    new: &'a Schema<'a>,
    /// Whose capabilities the type's fields are, if they are anyone's.
    party: Option<&'static str>,
    /// The pairs on the way to the present one, since types may refer to themselves.
    open: HashSet<(*const Value, *const Value)>,
    visits_left: &'a mut usize,
    is_reworded: bool,
    changes: Vec<Change>,
}

impl<'a> Comparison<'a> {
    /// Empty only if the two definitions are the same but for spelling.
    pub fn of_type(
        (old, new): (&'a Schema<'a>, &'a Schema<'a>),
        name: &str,
        (before, after): (&'a Value, &'a Value),
        visits_left: &'a mut usize,
    ) -> Vec<Change> {
        if old.normal(before) == new.normal(after) {
            return Vec::new();
        }
        let party = match name {
            "ServerCapabilities" => Some("Server capability"),
            "ClientCapabilities" => Some("Client capability"),
            _ => None,
        };
        let mut this =
            Self { old, new, party, open: HashSet::new(), visits_left, is_reworded: false, changes: Vec::new() };
        this.visit(name, before, after);
        if this.is_reworded {
            this.say(&rules::PROTOCOL_DESCRIPTION_CHANGED, "Descriptions in", name, "changed");
        }
        if this.changes.is_empty() || *this.visits_left == 0 {
            this.say(&rules::PROTOCOL_TYPE_CHANGED, "Type", name, "is defined differently");
        }
        this.changes.into_iter().map(|change| change.at(new.pointer(name))).collect()
    }

    fn say(&mut self, rule: &Rule, noun: &str, path: &str, event: &str) {
        self.changes.push(rule.change(JSON, format!("{noun} `{}` {event}.", clip(path))));
    }

    fn visit(&mut self, path: &str, before: &'a Value, after: &'a Value) {
        let pair = (ptr::from_ref(before), ptr::from_ref(after));
        if *self.visits_left == 0 || self.open.len() >= SCHEMA_DEPTH || !self.open.insert(pair) {
            return;
        }
        *self.visits_left -= 1;
        let shared = self.old.target(before).filter(|name| Some(*name) == self.new.target(after));
        let (mut old, mut new) = (self.old.shape(before, shared), self.new.shape(after, shared));
        self.is_reworded |= old.description != new.description;
        let mut differences = self.alternatives(path, &mut old, &mut new);
        let keywords: BTreeSet<_> = old.constraints.keys().chain(new.constraints.keys()).collect();
        let differing =
            keywords.into_iter().filter(|keyword| old.constraints.get(*keyword) != new.constraints.get(*keyword));
        differences.extend(differing.map(|keyword| format!("`{}` differs", clip(keyword))));
        match (old.items, new.items) {
            (Some(before), Some(after)) => self.visit(&format!("{path}[]"), before, after),
            (None, None) => {}
            _ => differences.push("`items` differs".to_owned()),
        }
        if !differences.is_empty() {
            let noun = if self.open.len() == 1 { "Type" } else { "The type of" };
            self.say(&rules::PROTOCOL_TYPE_CHANGED, noun, path, &format!("changed: {}", differences.join("; ")));
        }
        self.fields(path, &old, &new);
        self.open.remove(&pair);
    }

    fn fields(&mut self, parent: &str, old: &Shape<'a>, new: &Shape<'a>) {
        let names = old.fields.keys().chain(new.fields.keys()).chain(&old.required).chain(&new.required);
        for name in names.collect::<BTreeSet<_>>() {
            let path = format!("{parent}.{name}");
            let (before, after) = (old.fields.get(name), new.fields.get(name));
            match (before, after) {
                (Some(before), Some(after)) => self.visit(&path, before, after),
                (None, None) => {}
                _ => self.came_or_went(&path, after.is_some()),
            }
            let is_removed = before.is_some() && after.is_none();
            match (old.required.contains(name), new.required.contains(name)) {
                (false, true) => self.say(&rules::PROTOCOL_FIELD_REQUIRED, "Field", &path, "was made required"),
                (true, false) if !is_removed => {
                    self.say(&rules::PROTOCOL_FIELD_OPTIONAL, "Field", &path, "was made optional")
                }
                _ => {}
            }
        }
    }

    fn came_or_went(&mut self, path: &str, is_new: bool) {
        let capability = self.party.zip(path.split_once('.'));
        let rule = match (capability.is_some(), is_new) {
            (true, true) => &rules::PROTOCOL_CAPABILITY_ADDED,
            (true, false) => &rules::PROTOCOL_CAPABILITY_REMOVED,
            (false, true) => &rules::PROTOCOL_FIELD_ADDED,
            (false, false) => &rules::PROTOCOL_FIELD_REMOVED,
        };
        let (noun, name) = capability.map_or(("Field", path), |(party, (_, name))| (party, name));
        self.changes.push(presence(rule, noun, name, is_new));
    }

    /// Says how two unions differ. If only one side is a union, its alternatives' fields stand for it.
    fn alternatives(&mut self, path: &str, old: &mut Shape<'a>, new: &mut Shape<'a>) -> Vec<String> {
        if old.alternatives.is_empty() != new.alternatives.is_empty() {
            self.old.merge_alternatives(old, new);
            self.new.merge_alternatives(new, old);
            // A union's `type` stands in its alternatives.
            old.constraints.remove("type");
            new.constraints.remove("type");
            return vec![format!("it is {} a union", if old.alternatives.is_empty() { "now" } else { "no longer" })];
        }
        let split = |schema: &Schema, alternatives: &'a [Value]| -> (BTreeSet<&'a str>, Vec<&'a Value>) {
            let named = alternatives.iter().filter_map(|alternative| schema.target(alternative)).collect();
            (named, alternatives.iter().filter(|alternative| schema.target(alternative).is_none()).collect())
        };
        let (old_names, old_inline) = split(self.old, old.alternatives);
        let (new_names, new_inline) = split(self.new, new.alternatives);
        let mut differences = Vec::new();
        for (verb, names) in [("gains", &new_names - &old_names), ("loses", &old_names - &new_names)] {
            if !names.is_empty() {
                differences.push(format!("it {verb} {}", clip(&Vec::from_iter(names).join(", "))));
            }
        }
        if old_inline.len() == new_inline.len() {
            old_inline.into_iter().zip(new_inline).for_each(|(before, after)| self.visit(path, before, after));
        } else {
            differences.push("its unnamed alternatives differ".to_owned());
        }
        differences
    }
}
