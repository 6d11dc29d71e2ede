//! Grades the declarations that are lists, whose order does not matter.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use countersign_schemas::json;
use countersign_schemas::limits::classify::LIST_ENTRIES;
use serde_json::Value;

use super::{
    fields::{Grants, Table},
    grade::{Field, Grader},
};
use crate::{Rule, rules};

impl Grader<'_> {
    pub(super) fn each(&mut self, keys: &[&str], noun: &str, added: &Rule, table: Table, field: Field) -> Option<()> {
        let (old, new) = (elements(field.old)?, elements(field.new)?);
        let name = |entry: &'_ Value| keys.iter().find_map(|key| entry.get(key)?.as_str()).map(str::to_owned);
        let mut unpaired: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
        for (index, entry) in old.iter().enumerate() {
            unpaired.entry(name(entry)).or_default().push_back(index);
        }
        let mut pairs: Vec<_> = (0..new.len())
            .map(|at| (unpaired.get_mut(&name(&new[at])).and_then(VecDeque::pop_front), Some(at)))
            .collect();
        let mut gone: BTreeSet<usize> = unpaired.into_values().flatten().collect();
        // A package or remote that takes another's place is a swap, where a tool or a variable is simply new.
        if keys[0] != "name" {
            pairs.iter_mut().filter(|(old, _)| old.is_none()).for_each(|(old, _)| *old = gone.pop_first());
        }
        for (old_at, new_at) in pairs.into_iter().chain(gone.into_iter().map(|at| (Some(at), None))) {
            let (old, new) = (old_at.map(|at| &old[at]), new_at.map(|at| &new[at]));
            if old != new {
                let name = new.or(old).and_then(name).unwrap_or_default();
                let pointer = json::pointer(field.pointer, &new_at.or(old_at)?.to_string());
                self.entry(noun, added, table, Field { name: &name, pointer: &pointer, old, new })?;
            }
        }
        Some(())
    }

    pub(super) fn grants(&mut self, grants: Grants, field: Field) -> Option<()> {
        if [field.old, field.new].into_iter().flatten().all(Value::is_object) {
            self.grants_by_name(grants, field);
            return Some(());
        }
        let (old, new) = (strings(field.old)?, strings(field.new)?);
        let Grants { added, noun, covers, .. } = grants;
        for entry in uncovered(&new, &old, covers) {
            self.report_entry(added, field, None, Some(entry), format!("The {noun} `{entry}` was added."));
        }
        for entry in uncovered(&old, &new, covers) {
            let message = format!("The {noun} `{entry}` was removed.");
            self.report_entry(&rules::PERMISSION_REMOVED, field, Some(entry), None, message);
        }
        Some(())
    }

    fn grants_by_name(&mut self, Grants { added, changed, noun, .. }: Grants, field: Field) {
        let sides = [field.old, field.new];
        for name in sides
            .iter()
            .flatten()
            .filter_map(|side| side.as_object())
            .flat_map(|side| side.keys())
            .collect::<BTreeSet<_>>()
        {
            let [old, new] = sides.map(|side| side?.get(name));
            let (rule, event) = match (old, new) {
                _ if old == new => continue,
                (None, _) => (added, "was added"),
                (_, None) => (&rules::PERMISSION_REMOVED, "was removed"),
                _ => (changed, "changed"),
            };
            let pointer = json::pointer(field.pointer, name);
            self.report(rule, Field { name, pointer: &pointer, old, new }, format!("The {noun} `{name}` {event}."));
        }
    }

    /// Some readers take an empty list for no list at all, so emptying one is never cleared. Where they also differ on
    /// what no list permits, the entries of a first list count as new.
    pub(super) fn bounds(&mut self, grants: Grants, field: Field) -> Option<()> {
        strings(field.new).filter(|new| !new.is_empty())?;
        self.grants(grants, field)
    }

    pub(super) fn bans(&mut self, field: Field) -> Option<()> {
        let (old, new) = (strings(field.old)?, strings(field.new)?);
        for entry in old.difference(&new) {
            let message = format!("`{}` no longer lists `{entry}`.", field.name);
            self.report_entry(&rules::RESTRICTION_DROPPED, field, Some(entry), None, message);
        }
        for entry in new.difference(&old) {
            let message = format!("`{}` now lists `{entry}`.", field.name);
            self.report_entry(&rules::RESTRICTION_ADDED, field, None, Some(entry), message);
        }
        Some(())
    }

    fn report_entry(&mut self, rule: &Rule, field: Field, old: Option<&str>, new: Option<&str>, message: String) {
        let (old, new) = (old.map(Value::from), new.map(Value::from));
        self.report(rule, Field { old: old.as_ref(), new: new.as_ref(), ..field }, message);
    }
}

fn elements(list: Option<&Value>) -> Option<&[Value]> {
    list.map_or(Some(&[]), |list| list.as_array().map(Vec::as_slice))
}

fn strings(list: Option<&Value>) -> Option<BTreeSet<&str>> {
    elements(list)?.iter().map(Value::as_str).collect()
}

fn uncovered<'a>(entries: &BTreeSet<&'a str>, by: &BTreeSet<&'a str>, covers: fn(&str, &str) -> bool) -> Vec<&'a str> {
    let is_covered = |entry: &str| by.len() <= LIST_ENTRIES && by.iter().any(|other| covers(other, entry));
    entries.difference(by).copied().filter(|entry| !is_covered(entry)).collect()
}
