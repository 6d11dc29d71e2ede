//! The JSON Schema of the Model Context Protocol: its methods, capabilities, types and fields, by name.

mod fields;
mod schema;

use std::collections::{BTreeMap, BTreeSet};

use countersign_schemas::{Change, limits::watch::SCHEMA_VISITS};
use serde_json::Value;

use self::{fields::Comparison, schema::Schema};
use super::{JSON, clip, values};
use crate::rules::{self, Rule};

/// None unless both are revisions of the protocol's schema.
pub(super) fn diff(old_root: &Value, new_root: &Value) -> Option<Vec<Change>> {
    let (old, new) = (Schema::of(old_root)?, Schema::of(new_root)?);
    let (old_methods, new_methods) = (old.methods(), new.methods());
    let mut changes = Vec::new();
    one_sided((&new, &new_methods), (&old, &old_methods), true, &mut changes);
    one_sided((&old, &old_methods), (&new, &new_methods), false, &mut changes);

    // A method's type is followed through a change of name.
    let renamed = new_methods.iter().filter_map(|(method, name)| Some((*old_methods.get(method)?, *name)));
    let kept = new.definitions.keys().map(|name| (name.as_str(), name.as_str()));
    let mut visits_left = SCHEMA_VISITS;
    for (old_name, name) in kept.chain(renamed).collect::<BTreeSet<_>>() {
        if let (Some(before), Some(after)) = (old.definitions.get(old_name), new.definitions.get(name)) {
            changes.extend(Comparison::of_type((&old, &new), name, (before, after), &mut visits_left));
        }
    }
    values::report("", Some(&old.rest()), Some(&new.rest()), &mut changes);
    if changes.is_empty() {
        changes.push(rules::PROTOCOL_SCHEMA_RESPELLED.change(JSON, "The schema says the same in another way."));
    }
    Some(changes)
}

type Side<'a> = (&'a Schema<'a>, &'a BTreeMap<&'a str, &'a str>);

/// Reports the methods and types that only the first side has.
fn one_sided((here, methods): Side, (there, other_methods): Side, is_new: bool, changes: &mut Vec<Change>) {
    let (method_rule, type_rule, event) = match is_new {
        true => (&rules::PROTOCOL_METHOD_ADDED, &rules::PROTOCOL_TYPE_ADDED, "added"),
        false => (&rules::PROTOCOL_METHOD_REMOVED, &rules::PROTOCOL_TYPE_REMOVED, "removed"),
    };
    let mut explained = BTreeSet::new();
    for (method, name) in methods.iter().filter(|(method, _)| !other_methods.contains_key(*method)) {
        explained.insert(*name);
        changes.push(presence(method_rule, "Method", method, is_new).at(here.pointer(name)));
    }
    for name in here.definitions.keys().filter(|name| !there.definitions.contains_key(*name)) {
        if !explained.contains(name.as_str()) {
            changes.push(type_rule.change(JSON, format!("Type `{}` was {event}.", clip(name))).at(here.pointer(name)));
        }
    }
}

/// Something came or went. Its name is the change's value, for programs that read the report.
fn presence(rule: &Rule, noun: &str, name: &str, is_new: bool) -> Change {
    let message = format!("{noun} `{}` was {}.", clip(name), if is_new { "added" } else { "removed" });
    let name = Value::from(name);
    rule.change(JSON, message).values((!is_new).then_some(&name), is_new.then_some(&name))
}
