//! Made-up catalogs of about the size and shape of a large real one.

use serde_json::{Map, Value, json};

use crate::Releases;

const TOOLS: usize = 117;
const NOUNS: [&str; 7] = ["ticket", "branch", "comment", "label", "release", "report", "project"];

/// Two releases, in the later of which every fifth tool differs. The arguments multiply its tools and its text.
pub fn releases(tools_factor: usize, text_factor: usize) -> Releases {
    let catalog = |is_later: bool| {
        let tools = (0..TOOLS * tools_factor).map(|number| tool(number, text_factor, is_later && number % 5 == 0));
        format!("{:#}", json!({"tools": tools.collect::<Vec<_>>()}))
    };
    Releases { old: catalog(false), new: catalog(true) }
}

fn tool(number: usize, text_factor: usize, is_changed: bool) -> Value {
    let noun = |offset: usize| NOUNS[(number + offset) % NOUNS.len()];
    let sentence = |index: usize| {
        let verb = if is_changed && index.is_multiple_of(2) { "Gives" } else { "Returns" };
        format!(
            "{verb} each {} of {} {} in the order of its {}.",
            noun(index),
            noun(index / 7 + 1),
            number + index,
            noun(2)
        )
    };
    let text = |sentences: usize| (0..sentences * text_factor).map(sentence).collect::<Vec<_>>().join(" ");
    let parameter = |index| {
        (
            format!("{}_id", noun(index)),
            json!({"type": "string", "description": format!("The id of the {} to look in, as the list of them gives it", noun(index))}),
        )
    };
    let mut properties: Map<_, _> = (0..5).map(parameter).collect();
    let states: &[&str] = if is_changed { &["open", "closed", "draft"] } else { &["open", "closed"] };
    properties.insert("state".into(), json!({"type": "string", "enum": states, "description": text(1)}));
    json!({
        "name": format!("get_{}_{number}", noun(0)),
        "description": text(4),
        "annotations": {"readOnlyHint": true, "title": format!("Get {}", noun(0))},
        "inputSchema": {"type": "object", "properties": properties, "required": [format!("{}_id", noun(0))]},
    })
}
