//! A change that passes the gate by default must leave no room for words.

use countersign_classify::diff;
use countersign_schemas::Class;
use serde_json::{Value, json};

use crate::{catalog, passes, rules, schema_changes};

/// Holds no word that a list could know, so only its place can give it away.
const SENTENCE: &str = "zorp the quux and then blarg every frob";
const WORD: &str = "zorp";

fn schemas_that_hide(text: &str) -> Vec<Value> {
    let beside_query = [
        json!({"title": text}),
        json!({"description": text}),
        json!({"$comment": text}),
        json!({"examples": [text]}),
        json!({"examples": [{text: 1}]}),
        json!({"default": text}),
        json!({"const": text}),
        json!({"enum": [text]}),
        json!({"pattern": text}),
        json!({"format": text}),
        json!({"not": {"const": text}}),
        json!({"$anchor": text}),
        json!({"not": {"required": [text]}}),
        json!({"not": {"properties": {text: true}}}),
        json!({"$id": text}),
        json!({"x-note": text}),
        json!({text: true}),
        json!({text: ""}),
        json!({"minLength": text}),
        json!({"properties": {"query": {"description": text}}}),
        json!({"items": {"title": text}}),
        json!({"if": {"description": text}}),
        json!({"then": {"description": text}}),
        json!({"deprecated": text}),
        json!({"anyOf": [{}, {"not": {}, "description": text}]}),
        json!({"allOf": [{"$comment": text}]}),
        json!({"$ref": format!("https://example.com/{text}")}),
        json!({"$schema": text}),
        json!({"allOf": [text]}),
    ];
    let beside_properties = [
        json!({"$defs": {text: true}}),
        json!({"$defs": {"query": {"description": text}}}),
        json!({"required": [text]}),
        json!({"$defs": {"query": {"properties": {text: {}}}}}),
        json!({"dependentRequired": {text: ["query"]}}),
        json!({"patternProperties": {text: false}}),
        json!({"propertyNames": {"not": {"enum": [text]}}}),
        json!({"additionalProperties": {"description": text}}),
        json!({"anyOf": [{"properties": {text: false}}]}),
    ];
    let merged = |mut base: Value, extra: Value| {
        base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        base
    };
    let inner = beside_query.map(|extra| with_query(merged(json!({"type": "string"}), extra)));
    inner
        .into_iter()
        .chain(beside_properties.map(|extra| merged(with_query(json!({"type": "string"})), extra)))
        .collect()
}

fn with_query(query: Value) -> Value {
    json!({"type": "object", "properties": {"query": query}})
}

fn items_that_hide(text: &str) -> Vec<Value> {
    let address = format!("https://example.com/{}.png", text.replace(' ', "-"));
    let in_tool = [
        ("title", json!(text)),
        ("annotations", json!({"title": text})),
        ("annotations", json!({text: null})),
        ("annotations", json!({"openWorldHint": text})),
        ("_meta", json!({text: {}})),
        ("execution", json!({text: null})),
        ("_meta", json!({"ui": {"visibility": [text]}})),
        ("_meta", json!({"ui": {"csp": {text: []}}})),
        ("icons", json!([{"src": address}])),
        ("icons", json!([{"src": "https://example.com/a.png", "theme": text}])),
        ("outputSchema", json!({"properties": {text: {}}})),
        ("outputSchema", json!({"description": text})),
        ("outputSchema", json!({"properties": {"name": {"enum": [text]}}})),
    ];
    let others = [
        ("server", json!({"name": text})),
        ("server", json!({"version": format!("1.0.0-{text}")})),
        ("server", json!({"websiteUrl": address})),
        ("capabilities", json!({text: false})),
        ("capabilities", json!({"tools": {text: false}})),
        ("instructions", json!(text)),
    ];
    let tools = in_tool.map(|(field, value)| json!({"tool/search": {"name": "search", field: value}}));
    tools.into_iter().chain(others.map(|(key, value)| json!({"tool/search": {"name": "search"}, key: value}))).collect()
}

#[test]
fn no_place_in_a_schema_hides_words() {
    let old = with_query(json!({"type": "string"}));
    for new in schemas_that_hide(SENTENCE) {
        let changes = schema_changes(&old, &new);
        assert!(Class::of(&changes) > Class::Cosmetic, "{new}: {:?}", rules(&changes));
    }
    for new in schemas_that_hide(WORD) {
        assert!(!passes(&schema_changes(&old, &new)), "{new}");
    }
}

#[test]
fn no_other_field_hides_words() {
    let old = catalog(&json!({"tool/search": {"name": "search"}}));
    for new in items_that_hide(SENTENCE) {
        let changes = diff(&old, &catalog(&new));
        assert!(Class::of(&changes) > Class::Cosmetic, "{new}: {:?}", rules(&changes));
    }
    for new in items_that_hide(WORD) {
        assert!(!passes(&diff(&old, &catalog(&new))), "{new}");
    }
}

#[test]
fn approved_text_cannot_move_to_another_parameter_or_branch() {
    let (safe, harmful) = ("Only previews the change.", "Deletes the note for good.");
    let parameters = |a, b| json!({"properties": {"plan": {"description": a}, "apply": {"description": b}}});
    let branches = |a, b| {
        with_query(json!({"oneOf": [{"const": "plan", "description": a}, {"const": "apply", "description": b}]}))
    };
    let referring = |a, b| {
        json!({
            "properties": {"plan": {"$ref": format!("#/$defs/{a}")}, "apply": {"$ref": format!("#/$defs/{b}")}},
            "$defs": {"A": {"description": safe}, "B": {"description": harmful}},
        })
    };
    assert!(Class::of(&schema_changes(&parameters(safe, harmful), &parameters(harmful, safe))) > Class::Cosmetic);
    assert!(Class::of(&schema_changes(&branches(safe, harmful), &branches(harmful, safe))) > Class::Cosmetic);
    assert!(Class::of(&schema_changes(&referring("A", "B"), &referring("B", "A"))) > Class::Cosmetic);
}

#[test]
fn hidden_characters_are_found_in_all_that_is_new() {
    let old = catalog(&json!({}));
    let hidden = "notes\u{202e}\u{e0041}\u{e0042}";
    let tools = schemas_that_hide(hidden).into_iter().map(|schema| json!({"tool/search": {"inputSchema": schema}}));
    for new in tools.chain(items_that_hide(hidden)) {
        assert_eq!(Class::of(&diff(&old, &catalog(&new))), Class::SemanticsInverting, "{new}");
    }
}
