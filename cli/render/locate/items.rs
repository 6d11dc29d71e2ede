//! Finds a snapshot's items among the values of the file that they were read from.

use std::collections::{HashMap, HashSet};

use countersign_schemas::Change;
use serde_json::Value;

use super::tree::Node;

/// The field that holds a list, the prefix of its items' keys, and the field that names an entry.
const LISTS: [(&str, &str, &str); 4] = [
    ("tools", "tool", "name"),
    ("prompts", "prompt", "name"),
    ("resources", "resource", "uri"),
    ("resourceTemplates", "template", "uriTemplate"),
];

/// Nodes by item key. A list's own node is under its items' prefix, as the place from which one was removed.
#[derive(Default)]
pub struct Index<'a>(HashMap<String, &'a Node>);

impl<'a> Index<'a> {
    /// For a catalog in any saved form, a manifest or a document.
    pub fn of_listing(documents: &'a Node) -> Self {
        let mut index = Self::default();
        for document in &documents.children {
            let is_message = |node: &Node| node.member("name").is_none();
            index.add_result(document);
            document.elements().filter(|node| is_message(node)).for_each(|message| index.add_result(message));
            index.add_entries("tool", "name", document);
            // A registry wraps a manifest so.
            document.member("server").into_iter().for_each(|manifest| index.add_result(manifest));
        }
        index
    }

    /// For one server's entry in a client's config.
    pub fn of_entry(document: &'a Node, entry: &'a Node) -> Self {
        let mut index = Self::default();
        let nested = entry.member("command").into_iter().flat_map(|command| &command.children);
        for node in entry.children.iter().chain(nested) {
            let Some(key) = node.key.as_deref() else { continue };
            let (item, is_map) = match key {
                "env" | "environment" => ("env", true),
                "headers" | "http_headers" => ("header", true),
                "httpUrl" | "serverUrl" => ("url", false),
                other => (other, false),
            };
            index.add(item, node);
            index.add(&format!("field/{key}"), node);
            for member in node.children.iter().filter(|_| is_map) {
                let name = member.key.clone().unwrap_or_default();
                index.add(&format!("{item}/{}", if item == "env" { name } else { name.to_ascii_lowercase() }), member);
            }
        }
        if let Some(command) = entry.member("command") {
            index.add("args", command);
        }
        if let Some(inputs) = document.member("inputs") {
            index.add_entries("input", "id", inputs);
        }
        index
    }

    /// The value that a change touched, or the nearest that is still there.
    pub fn find(&self, change: &Change) -> Option<&'a Node> {
        let Some(item) = self.0.get(&change.item) else {
            return self.0.get(change.item.split_once('/')?.0).copied();
        };
        // A proxy in front, or a program in the same array, shifts the arguments, so they are found by value.
        Some(new_element(if change.item == "args" { item } else { item.nearest(&change.pointer) }, change))
    }

    fn add_result(&mut self, message: &'a Node) {
        let result = message.member("result").unwrap_or(message);
        for node in &result.children {
            let Some(key) = node.key.as_deref() else { continue };
            if let Some((_, prefix, identity)) = LISTS.iter().find(|(field, ..)| *field == key) {
                self.add(prefix, node);
                self.add_entries(prefix, identity, node);
            }
            self.add(if key == "serverInfo" { "server" } else { key }, node);
            self.add(&format!("field/{key}"), node);
        }
        if let Some(server) = result.member("_meta").and_then(|meta| meta.member("io.modelcontextprotocol/serverInfo"))
        {
            self.add("server", server);
        }
    }

    fn add_entries(&mut self, prefix: &str, identity: &str, list: &'a Node) {
        for entry in list.elements() {
            if let Some(name) = entry.member(identity).and_then(|name| name.string.as_deref()) {
                self.add(&format!("{prefix}/{name}"), entry);
            }
        }
    }

    fn add(&mut self, key: &str, node: &'a Node) {
        if !self.0.contains_key(key) {
            self.0.insert(key.to_owned(), node);
        }
    }
}

/// In an array, the first string that the change added. A pull request shows an alert only on a line that changed.
pub fn new_element<'a>(node: &'a Node, change: &Change) -> &'a Node {
    fn values(side: &Option<Value>) -> &[Value] {
        side.as_ref().and_then(Value::as_array).map_or(side.as_slice(), Vec::as_slice)
    }
    let before: HashSet<_> = values(&change.before).iter().collect();
    let added = values(&change.after).iter().find(|value| !before.contains(value)).and_then(Value::as_str);
    added.and_then(|added| node.elements().find(|element| element.string.as_deref() == Some(added))).unwrap_or(node)
}
