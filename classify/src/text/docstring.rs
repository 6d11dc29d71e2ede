//! The `Args:` section of a docstring, which newer SDKs move into the descriptions of the parameters.

use serde_json::Value;

const LABELS: [&str; 3] = ["Args:", "Arguments:", "Parameters:"];

/// Whether each line of `text` is the section's label, or an entry that `tool` has as that parameter's description.
pub(super) fn is_in_schema(text: &str, tool: &Value) -> bool {
    let described = |name: &str| tool["inputSchema"]["properties"][name]["description"].as_str();
    let has_moved = |(name, said): (&str, &str)| described(name).is_some_and(|own| own.trim_end_matches('.') == said);
    text.lines().all(|line| LABELS.contains(&line.trim()) || entry(line).is_some_and(has_moved))
}

/// Whether the section in the description of `tool` says just this of `parameter`.
pub(super) fn documents(tool: &Value, parameter: &str, text: &str) -> bool {
    let lines = tool["description"].as_str().unwrap_or_default().lines();
    let section = lines.skip_while(|line| !LABELS.contains(&line.trim())).skip(1);
    section.map_while(entry).any(|found| found == (parameter, text.trim_end_matches('.')))
}

/// The name and the text of a line such as `limit (int): How many.`
fn entry(line: &str) -> Option<(&str, &str)> {
    let (head, said) = line.trim().split_once(": ")?;
    let name = ["str", "int", "float", "bool", "list", "dict"]
        .iter()
        .find_map(|kind| head.strip_suffix(')')?.strip_suffix(kind)?.strip_suffix(" ("));
    Some((name.unwrap_or(head), said.trim_end_matches('.')))
}
