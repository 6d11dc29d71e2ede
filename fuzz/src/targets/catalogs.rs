//! JSON, saved catalogs and event streams.

use countersign_capture::catalog;
use countersign_schemas::{
    canonical::{self, Canonical},
    encoding, json, visible,
};
use serde_json::Value;

use super::invariants;

/// The reader that builds a tree and the one that only rewrites text accept the same texts, as the same values.
pub fn json(data: &[u8]) -> bool {
    let Ok(text) = encoding::decode(data) else { return false };
    let (tree, rewritten) = (json::parse(&text), Canonical::parse(&text));
    assert_eq!(tree.is_ok(), rewritten.is_ok(), "{tree:?} and {rewritten:?}");
    let (Ok(tree), Ok(rewritten)) = (tree, rewritten) else { return false };
    assert_eq!(canonical::to_string(&tree), rewritten.as_str());
    assert_eq!(canonical::to_string(&rewritten.to_value()), rewritten.as_str(), "the form is not a fixed point");
    assert_eq!(taken_apart(&rewritten), rewritten.to_value());

    let shown = visible::to_json(&tree).expect("a value serialises");
    assert!(!shown.chars().any(visible::is_hidden), "{shown:?}");
    assert_eq!(json::parse(&shown), Ok(tree));
    true
}

fn taken_apart(text: &Canonical) -> Value {
    match (text.members(), text.elements()) {
        (Some(members), _) => members.iter().map(|(key, value)| (key.as_ref(), taken_apart(value))).collect(),
        (_, Some(elements)) => elements.map(|element| taken_apart(&element)).collect(),
        _ => text.string().map_or_else(|| text.to_value(), Value::from),
    }
}

/// What `capture` would save of a catalog is the same catalog.
pub fn catalog(data: &[u8]) -> bool {
    let Some(snapshot) = encoding::decode(data).ok().and_then(|text| catalog::read(&text).ok()) else { return false };
    invariants::sound(&snapshot);
    let saved = catalog::to_json(&snapshot).to_string();
    // Saving puts a bare list one level deeper, which may be past the limit.
    if json::parse(&saved).is_ok() {
        assert_eq!(catalog::read(&saved).expect("a saved catalog reads back"), snapshot, "{saved}");
    }
    true
}

/// Neither line endings nor comments change what a stream lists.
pub fn event_stream(data: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(data) else { return false };
    let stream = format!(":\n{}", text.replace("\r\n", "\n").replace('\r', "\n"));
    let listed = catalog::read(&stream).ok();
    for line_break in ["\r\n", "\r", "\n: still here\n"] {
        assert_eq!(catalog::read(&stream.replace('\n', line_break)).ok(), listed, "with {line_break:?}");
    }
    listed.is_some()
}
