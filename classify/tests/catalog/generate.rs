//! Small schemas, values and catalogs over a small alphabet, so that they often overlap.

use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::{Index, select, subsequence},
};
use serde_json::{Map, Value, json};

const NAMES: [&str; 3] = ["a", "b", "ab"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const PATTERNS: [&str; 6] = ["^a", "b$", "^[ab]+$", "^a?b?$", "^.$", "a|b"];

fn scalars() -> Vec<Value> {
    json!([null, true, false, -1, 0, 1, 2, 3, 4, 0.5, 1.5, 2.5, "", "a", "b", "ab", "ba", "c", "abc"])
        .as_array()
        .unwrap()
        .clone()
}

/// Every scalar, and small arrays and objects of them.
pub fn values() -> Vec<Value> {
    let few = json!([null, true, 0, 1, 3, 1.5, "a", "abc", [], [1], {}, {"a": 1}, {"a": {"a": "a"}}]);
    let few = few.as_array().unwrap();
    let mut values = [scalars(), few.clone(), vec![json!([1, 2, 3]), json!({"a": 1, "b": 1, "ab": 1})]].concat();
    for first in few {
        values.extend([
            json!([first]),
            json!({"a": first}),
            json!({"b": first}),
            json!({"ab": first}),
            json!({"c": first}),
        ]);
        values.extend(few.iter().flat_map(|second| [json!([first, second]), json!({"a": first, "b": second})]));
    }
    values
}

fn keyed(
    keywords: &'static [&'static str],
    value: impl Strategy<Value = Value> + 'static,
) -> BoxedStrategy<(String, Value)> {
    (select(keywords).prop_map(str::to_owned), value).boxed()
}

fn simple_keyword() -> BoxedStrategy<(String, Value)> {
    let names = || subsequence(&NAMES, 0..=2).prop_map(|names| json!(names));
    prop_oneof![
        3 => keyed(&["type"], subsequence(&TYPES, 1..=3).prop_map(|types| json!(types))),
        1 => keyed(&["enum"], subsequence(scalars(), 1..=4).prop_map(Value::from)),
        1 => keyed(&["const"], select(scalars())),
        2 => keyed(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], select(vec![json!(0), json!(1), json!(1.5), json!(3)])),
        1 => keyed(&["multipleOf"], select(vec![json!(0.5), json!(1), json!(2), json!(4)])),
        2 => keyed(&["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"], (0..3).prop_map(Value::from)),
        1 => keyed(&["pattern"], select(&PATTERNS[..]).prop_map(Value::from)),
        1 => keyed(&["uniqueItems", "additionalProperties", "unevaluatedProperties"], any::<bool>().prop_map(Value::from)),
        1 => keyed(&["required"], names()),
        1 => keyed(&["dependentRequired"], names().prop_map(|names| json!({"a": names}))),
    ]
    .boxed()
}

fn object(keyword: impl Strategy<Value = (String, Value)>) -> impl Strategy<Value = Value> {
    vec(keyword, 0..=3).prop_map(|members| Map::from_iter(members).into())
}

fn subschema() -> BoxedStrategy<Value> {
    let leaf = prop_oneof![8 => object(simple_keyword()), 1 => any::<bool>().prop_map(Value::from)];
    let nest = |inner: BoxedStrategy<Value>| {
        let map = |keys: &'static [&'static str], inner: BoxedStrategy<Value>| {
            btree_map(select(keys), inner, 1..=2).prop_map(|members| json!(members))
        };
        let member =
            prop_oneof![4 => inner.clone(), 1 => select(vec![json!({"$ref": "#"}), json!({"$ref": "#/$defs/a"})])]
                .boxed();
        object(prop_oneof![
            3 => simple_keyword(),
            2 => keyed(&["properties"], map(&NAMES, member.clone())),
            1 => keyed(&["patternProperties"], map(&PATTERNS, inner.clone())),
            1 => keyed(&["dependentSchemas"], map(&NAMES, inner.clone())),
            2 => keyed(&["items", "additionalProperties", "contains"], member),
            3 => keyed(&["not", "if", "if", "then", "else", "propertyNames"], inner.clone()),
            4 => keyed(&["anyOf", "oneOf", "allOf", "prefixItems"], vec(inner, 1..=3).prop_map(Value::from)),
        ])
    };
    leaf.prop_recursive(3, 12, 3, nest).boxed()
}

pub fn schema() -> impl Strategy<Value = Value> {
    (subschema(), subschema()).prop_map(|(root, definition)| {
        let mut root = if root.is_object() { root } else { json!({"not": root}) };
        root["$defs"] = json!({"a": definition});
        root
    })
}

fn pointers(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| pointers(member, format!("{pointer}/{key}"), found))
        }
        Value::Array(elements) => {
            (0..).zip(elements).for_each(|(index, element)| pointers(element, format!("{pointer}/{index}"), found))
        }
        _ => return,
    }
    found.push(pointer);
}

/// A schema, and the same with a few members added, dropped or moved.
pub fn edited_schema() -> impl Strategy<Value = (Value, Value)> {
    let edit = (any::<Index>(), any::<Index>(), 0..5, simple_keyword(), subschema());
    (schema(), vec(edit, 1..=2)).prop_map(|(old, edits)| {
        let mut new = old.clone();
        for (place, member, action, (keyword, value), subschema) in edits {
            let mut found = Vec::new();
            pointers(&new, String::new(), &mut found);
            match (new.pointer_mut(place.get::<String>(&found)).unwrap(), action) {
                (Value::Object(members), 0 | 1) if !members.is_empty() => {
                    let key = members.keys().nth(member.index(members.len())).unwrap().clone();
                    let taken = members.remove(&key).unwrap();
                    members.extend((action == 1).then(|| ("allOf".to_owned(), json!([{key: taken}]))));
                }
                (Value::Object(members), 2) => {
                    let swapped = [("anyOf", "oneOf"), ("oneOf", "anyOf"), ("then", "else")].into_iter();
                    let moved = swapped.into_iter().find_map(|(from, to)| Some((to.to_owned(), members.remove(from)?)));
                    members.extend([moved.unwrap_or(("not".to_owned(), subschema))]);
                }
                (Value::Object(members), _) => members.extend([(keyword, value)]),
                (Value::Array(elements), 0 | 1) if elements.len() > 1 => elements.truncate(elements.len() - 1),
                (Value::Array(elements), 2) => elements.reverse(),
                (Value::Array(elements), _) => elements.push(subschema),
                _ => {}
            }
        }
        (old, new)
    })
}

/// Items whose fields are those of the protocol, with values of any form.
pub fn items() -> impl Strategy<Value = Value> {
    const ITEMS: [&str; 9] = [
        "tool/a",
        "tool/A",
        "tool/b~/c",
        "prompt/a",
        "resource/a",
        "instructions",
        "capabilities",
        "server",
        "field/a",
    ];
    const FIELDS: [&str; 24] = [
        "name",
        "description",
        "title",
        "inputSchema",
        "outputSchema",
        "annotations",
        "readOnlyHint",
        "destructiveHint",
        "_meta",
        "ui",
        "visibility",
        "icons",
        "execution",
        "taskSupport",
        "arguments",
        "required",
        "tools",
        "version",
        "properties",
        "default",
        "anyOf",
        "$ref",
        "$defs",
        "examples",
    ];
    let value = select(scalars()).prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            4 => btree_map(select(&FIELDS[..]), inner, 0..4).prop_map(|members| json!(members)),
        ]
    });
    btree_map(select(&ITEMS[..]), value, 0..7).prop_map(|items| json!(items))
}
