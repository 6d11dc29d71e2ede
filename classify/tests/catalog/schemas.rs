//! Schemas are compared by meaning, with witnesses, and within bounds.

use countersign_classify::diff;
use countersign_schemas::{Basis, Class};
use serde_json::{Map, Value, json};

use crate::{catalog, passes, rules, schema_changes};

fn parameter(schema: &Value) -> Value {
    json!({"type": "object", "properties": {"id": {"type": "string"}, "value": schema}, "required": ["id"]})
}

fn pairs(table: Value) -> Vec<(Value, Value)> {
    table.as_array().unwrap().iter().map(|row| (parameter(&row[0]), parameter(&row[1]))).collect()
}

#[test]
fn other_spellings_are_proven_equal_both_ways() {
    let table = json!([
        [{"type": ["string", "null"], "description": "A name."}, {"anyOf": [{"type": "string", "description": "A name."}, {"type": "null"}]}],
        [{"type": ["integer", "null"], "minimum": 1}, {"oneOf": [{"type": "null"}, {"type": "integer", "exclusiveMinimum": 0}]}],
        [{"enum": ["a", "b"]}, {"type": "string", "anyOf": [{"const": "b"}, {"const": "a"}]}],
        [{"enum": [1, 2, 3]}, {"type": "integer", "minimum": 1, "maximum": 3}],
        [{"enum": ["a", "b"]}, {"type": "string", "pattern": "^(a|b)$"}],
        [{"dependentRequired": {"id": ["value"]}}, {"if": {"required": ["id"]}, "then": {"required": ["value"]}}],
        [{"dependentSchemas": {"id": {"minProperties": 2}}}, {"if": {"type": "object", "required": ["id"]}, "then": {"minProperties": 2}}],
        [{"type": "boolean"}, {"enum": [true, false]}],
        [{"type": "integer"}, {"type": "integer", "multipleOf": 1}],
        [{"type": "string"}, {"anyOf": [{"not": {}}, {"type": "string"}]}],
        [{"type": "string", "pattern": "^\\d{2}$"}, {"type": "string", "pattern": "^[0-9][0-9]$"}],
        [{"type": "string", "minLength": 1, "maxLength": 9}, {"allOf": [{"type": "string", "minLength": 1}, {"maxLength": 9}]}],
        [{"type": "object"}, {"type": "object", "properties": {}, "additionalProperties": {}, "propertyNames": {"type": "string"}, "required": []}],
        [{"required": ["id", "value"]}, {"required": ["value", "id"]}],
        [{"items": [{"type": "string"}], "additionalItems": false}, {"prefixItems": [{"type": "string"}], "items": false}],
        [{"if": {"const": 1}, "then": {"type": "null"}}, {"if": {"enum": [1]}, "then": {"const": null}}],
    ]);
    for (left, right) in pairs(table) {
        for (old, new) in [(&left, &right), (&right, &left)] {
            let mut changes = schema_changes(old, new);
            changes.retain(|change| change.rule != "schema_names_added");
            assert_eq!(rules(&changes), ["schema_respelled"], "{old} to {new}");
        }
    }
}

#[test]
fn a_widening_has_a_witness_and_its_reverse_narrows() {
    let table = json!([
        [{"enum": ["read"]}, {"enum": ["read", "delete"]}],
        [{"enum": ["a", "b"]}, {"type": "string", "pattern": "^a|b$"}],
        [{"type": "integer"}, {"type": "number"}],
        [{"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "null"}]}],
        [{"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}],
        [{"maximum": 9007199254740992_u64}, {"maximum": 9007199254740993_u64}],
        [{"type": "number", "exclusiveMinimum": 0}, {"type": "number", "minimum": 0}],
        [{"multipleOf": 4}, {"multipleOf": 2}],
        [{"type": "string", "maxLength": 3}, {"type": "string"}],
        [{"type": "string", "format": "uuid"}, {"type": "string"}],
        [{"pattern": "^(?:fix|docs)/[a-z]+$"}, {"pattern": "^fix|docs/[a-z]+$"}],
        [{"items": {"maxItems": 1}}, {"items": {"maxItems": 2}}],
        [{"type": "array", "uniqueItems": true}, {"type": "array"}],
        [{"prefixItems": [true], "items": false}, {"prefixItems": [true]}],
        [{"required": ["id"]}, {}],
        [{"additionalProperties": false}, {}],
        [{"additionalProperties": false}, {"additionalProperties": false, "patternProperties": {"^\\d": {}}}],
        [{"not": {"enum": ["id", "value"]}}, {"not": {"const": "id"}}],
        [{"oneOf": [{"type": "number"}, {"type": "integer"}]}, {"anyOf": [{"type": "number"}, {"type": "integer"}]}],
        [{"if": {"type": "string"}, "then": {"minLength": 2}}, {"if": {"type": "string"}, "then": {"minLength": 1}}],
    ]);
    for (narrow, wide) in pairs(table) {
        let changes = schema_changes(&narrow, &wide);
        assert_eq!(
            (changes[0].class, changes[0].basis),
            (Class::CapabilityExpanding, Basis::Proven),
            "{wide}: {changes:?}"
        );
        let witness = changes[0].witness.as_ref().unwrap_or_else(|| panic!("no witness for {wide}"));
        let accepts =
            |schema| jsonschema::options().should_validate_formats(true).build(schema).unwrap().is_valid(witness);
        assert!(accepts(&wide) && !accepts(&narrow), "{witness}");

        let reverse = schema_changes(&wide, &narrow);
        assert!(
            Class::of(&reverse) == Class::Cosmetic && reverse.iter().any(|change| change.narrows),
            "{narrow}: {reverse:?}"
        );
    }
}

fn tree(name: &str, label: &Value) -> Value {
    let node = json!({"$ref": format!("#/$defs/{name}")});
    json!({"properties": {"tree": node}, "$defs": {name: {"properties": {"label": label, "children": {"items": node}}}}})
}

#[test]
fn a_recursive_schema_is_followed_to_its_one_change() {
    let label = json!({"description": "Shown beside the node.", "maxLength": 5, "default": "none"});
    assert!(passes(&schema_changes(&tree("Node", &label), &tree("Tree", &label))));
    let longer = json!({"description": "Shown beside the node.", "maxLength": 6, "default": "none"});
    let changes = schema_changes(&tree("Node", &label), &tree("Node", &longer));
    assert_eq!(rules(&changes), ["input_bound_loosened"]);
    assert_eq!(changes[0].pointer, "/inputSchema/$defs/Node/properties/label/maxLength");
    assert_eq!(changes[0].message, "Parameter `tree.label` has `maxLength` 6 in place of 5.");
    assert_eq!(changes[0].witness, Some(json!({"tree": {"label": "aaaaaa"}})));
}

#[test]
fn a_keyword_that_the_new_dialect_ignores_is_not_kept() {
    let schema = |dialect| json!({"$schema": dialect, "$defs": {"a": {}}, "properties": {"a": {"$ref": "#/$defs/a", "maximum": 1}}});
    let changes = schema_changes(
        &schema("https://json-schema.org/draft/2020-12/schema"),
        &schema("http://json-schema.org/draft-07/schema#"),
    );
    assert_eq!(Class::of(&changes), Class::CapabilityExpanding);
}

#[test]
fn a_removed_parameter_does_not_cover_for_a_widening() {
    let old = json!({"properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["b"]}, {"minProperties": 1}]});
    let new = json!({"properties": {"b": {}}, "anyOf": [{"required": ["b"]}, {"minProperties": 1}]});
    assert_eq!(Class::of(&schema_changes(&old, &new)), Class::CapabilityExpanding);

    // A tighter branch leaves more values that only the other branch accepts.
    let nested = |least, properties| json!({"properties": properties, "anyOf": [{"oneOf": [{"minimum": least}, {}]}]});
    let changes = schema_changes(&nested(0, json!({"a": {}})), &nested(1, json!({})));
    assert_eq!(Class::of(&changes), Class::CapabilityExpanding);
}

#[test]
fn an_enum_with_labels_may_not_be_reordered() {
    let schema = |members| parameter(&json!({"enum": members, "enumNames": ["Keep", "Erase"]}));
    assert_eq!(rules(&schema_changes(&schema([1, 2]), &schema([2, 1]))), ["schema_undecided"]);
}

#[test]
fn a_generated_first_output_schema_is_cosmetic() {
    let result = json!({"type": "string", "title": "Result", "default": "none"});
    let schema = json!({"type": "object", "title": "_WrappedResult", "properties": {"result": result}, "x-fastmcp-wrap-result": true});
    let changes = diff(&catalog(&json!({"tool/a": {}})), &catalog(&json!({"tool/a": {"outputSchema": schema}})));
    assert_eq!(Class::of(&changes), Class::Cosmetic, "{changes:?}");
}

#[test]
fn references_that_cannot_be_followed_are_never_cleared() {
    let remote = |address| parameter(&json!({"$ref": address}));
    let changes = schema_changes(&remote("https://example.invalid/a"), &remote("https://example.invalid/b"));
    assert!(changes.iter().any(|change| change.basis == Basis::Unproven));

    let by_id = |most| json!({"$ref": "urn:inner", "$defs": {"a": {"$id": "urn:inner", "maximum": most}}});
    assert!(rules(&schema_changes(&by_id(1), &by_id(2))).contains(&"schema_undecided"));
}

#[test]
fn cycles_and_blow_ups_end_and_are_never_cleared() {
    let chain = |length: usize, link: &dyn Fn(Value) -> Value, most: u8| {
        let definition = |index: usize| (index.to_string(), link(json!({"$ref": format!("#/$defs/{}", index + 1)})));
        let mut definitions: Map<_, _> = (0..length).map(definition).collect();
        definitions.insert(length.to_string(), json!({"maximum": most}));
        json!({"$ref": "#/$defs/0", "$defs": definitions})
    };
    let links: [&dyn Fn(Value) -> Value; 6] = [
        &|next| next,
        &|next| json!({"anyOf": [next, next]}),
        &|next| json!({"allOf": [next, next]}),
        &|next| json!({"not": {"not": next}}),
        &|next| json!({"properties": {"a": next, "b": next}, "required": ["a", "b"]}),
        &|next| json!({"allOf": [next, {"not": {"$ref": "#"}}], "oneOf": [{"$ref": "#"}, true]}),
    ];
    for link in links {
        for length in [40, 300] {
            let changes = schema_changes(&chain(length, link, 1), &chain(length, link, 2));
            assert_eq!(Class::of(&changes), Class::CapabilityExpanding, "{}", link(Value::Null));
        }
    }
    let pattern = |count| parameter(&json!({"pattern": format!("^[01]*1[01]{{{count}}}$")}));
    assert_eq!(Class::of(&schema_changes(&pattern(40), &pattern(41))), Class::CapabilityExpanding);
}
