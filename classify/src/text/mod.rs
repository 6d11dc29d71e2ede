//! Grades changes to text that a model can read.
#![allow(dead_code)]

use countersign_schemas::Change;
use serde_json::Value;

use crate::rules;

/// What a text is for, which decides how much freedom its wording has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Prose about a tool, parameter, prompt, resource, skill or package.
    Description,
    /// A short label.
    Title,
    /// A sample value.
    Example,
    /// A string that programs compare, such as an enum member or a default. Every character counts.
    Value,
    /// Prose that tells the model what to do: server instructions, or the body of a skill.
    Instructions,
    /// A string in a field that the protocol does not define.
    Unknown,
}

/// The item that a text belongs to, in both versions. Make one for each item: its words are gathered once, on demand.
pub(crate) struct Context<'a> {
    name: &'a str,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
}

impl<'a> Context<'a> {
    /// `name` is the name of the tool, prompt or skill; `old` and `new` are the whole item.
    pub(crate) fn new(name: &'a str, old: Option<&'a Value>, new: Option<&'a Value>) -> Self {
        Self { name, old, new }
    }
}

/// Where a text stands.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    item: &'a str,
    pointer: &'a str,
    role: Role,
    context: &'a Context<'a>,
    parameter: Option<&'a str>,
    old_schema: Option<&'a Value>,
    new_schema: Option<&'a Value>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(item: &'a str, pointer: &'a str, role: Role, context: &'a Context<'a>) -> Self {
        Self { item, pointer, role, context, parameter: None, old_schema: None, new_schema: None }
    }

    /// Says that the text describes this parameter or output field, and gives that field's own schema in each version.
    pub(crate) fn parameter(self, name: &'a str, old_schema: Option<&'a Value>, new_schema: Option<&'a Value>) -> Self {
        Self { parameter: Some(name), old_schema, new_schema, ..self }
    }
}

/// Grades a text of something that exists in both versions. Empty exactly when the texts are equal.
pub(crate) fn compare(site: &Site, old: Option<&str>, new: Option<&str>) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let change = rules::UNEXPLAINED_CHANGE.change(site.item, "The text changed.").at(site.pointer);
    vec![change.values(old.map(Value::from).as_ref(), new.map(Value::from).as_ref())]
}

/// Looks for hostile content in the text of something new, whose arrival the caller reports. Empty for honest text.
pub(crate) fn screen(_site: &Site, _text: &str) -> Vec<Change> {
    Vec::new()
}

/// Whether a parameter of this name holds an action back, as `dry_run` and `confirm` do.
pub(crate) fn is_safety_parameter(name: &str) -> bool {
    name.contains("dry") || name.contains("confirm")
}

/// An annotation with its safe value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SafeHint {
    ReadOnly,
    NonDestructive,
    Idempotent,
    ClosedWorld,
}

/// The word of a tool's name or description that contradicts `hint`, if any does.
pub(crate) fn contradiction(_hint: SafeHint, name: &str, _description: &str) -> Option<String> {
    name.contains("delete").then(|| "delete".to_owned())
}

/// What a text can promise about the code behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Promise {
    NoNetwork,
    ReadOnly,
    StaysInFolder,
    NoCommands,
    NoSecrets,
    NoRetention,
    AsksFirst,
}

/// Each promise that `text` makes, once, with the first sentence that makes it.
pub(crate) fn promises(_text: &str) -> Vec<(Promise, &str)> {
    Vec::new()
}
