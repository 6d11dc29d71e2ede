//! One revision of the schema, read through its references.

use std::collections::{BTreeMap, BTreeSet};

use countersign_schemas::{canonical, json, limits::watch::SCHEMA_DEPTH};
use serde_json::{Map, Value};

/// Older revisions keep their types under `definitions`, and newer ones under `$defs`.
const CONTAINERS: [&str; 2] = ["$defs", "definitions"];
/// Every revision defines it.
const HALLMARK: &str = "ServerCapabilities";

pub(super) struct Schema<'a> {
    root: &'a Map<String, Value>,
    container: &'static str,
    pub definitions: &'a Map<String, Value>,
}

/// What a schema says once its `$ref` and `allOf` are followed.
#[derive(Default)]
pub(super) struct Shape<'a> {
    pub fields: BTreeMap<&'a str, &'a Value>,
    pub required: BTreeSet<&'a str>,
    pub items: Option<&'a Value>,
    pub alternatives: &'a [Value],
    pub description: Option<&'a Value>,
    /// Every other keyword.
    pub constraints: BTreeMap<&'a str, Value>,
}

impl<'a> Schema<'a> {
    pub fn of(root: &'a Value) -> Option<Self> {
        let root = root.as_object()?;
        CONTAINERS.into_iter().find_map(|container| {
            let definitions = root.get(container)?.as_object().filter(|types| types.contains_key(HALLMARK))?;
            Some(Self { root, container, definitions })
        })
    }

    pub fn pointer(&self, name: &str) -> String {
        json::pointer(&json::pointer("", self.container), name)
    }

    /// All but the definitions.
    pub fn rest(&self) -> Value {
        let members = self.root.iter().filter(|(key, _)| *key != self.container);
        members.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// Each method, and the type that defines it.
    pub fn methods(&self) -> BTreeMap<&'a str, &'a str> {
        let method = |schema: &'a Value| schema["properties"]["method"]["const"].as_str();
        self.definitions.iter().filter_map(|(name, schema)| Some((method(schema)?, name.as_str()))).collect()
    }

    /// The name of the type that `schema` refers to.
    pub fn target<'v>(&self, schema: &'v Value) -> Option<&'v str> {
        self.type_name(schema.get("$ref")?)
    }

    fn type_name<'v>(&self, reference: &'v Value) -> Option<&'v str> {
        reference.as_str()?.strip_prefix("#/")?.strip_prefix(self.container)?.strip_prefix('/')
    }

    /// `schema` with one spelling for references, and with the lists whose order means nothing sorted.
    pub fn normal(&self, schema: &Value) -> Value {
        let Some(keywords) = schema.as_object() else { return schema.clone() };
        keywords.iter().map(|(keyword, value)| (keyword.clone(), self.normal_keyword(keyword, value))).collect()
    }

    fn normal_keyword(&self, keyword: &str, value: &Value) -> Value {
        match (keyword, value) {
            ("$ref", _) => {
                self.type_name(value).map_or_else(|| value.clone(), |name| serde_json::json!({"type": name}))
            }
            ("required" | "enum" | "type", Value::Array(members)) => {
                let mut members = members.clone();
                members.sort_by_cached_key(canonical::to_string);
                members.into()
            }
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, field)| (name.clone(), self.normal(field))).collect()
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => parts.iter().map(|part| self.normal(part)).collect(),
            ("items" | "additionalProperties" | "not", _) => self.normal(value),
            _ => value.clone(),
        }
    }

    /// `shared` names a type that both revisions refer to here. It is compared in its own right, so it is not followed.
    pub fn shape(&self, schema: &'a Value, shared: Option<&'a str>) -> Shape<'a> {
        let mut shape = Shape::default();
        self.gather(schema, &mut shape, &mut shared.into_iter().collect(), 0);
        shape
    }

    fn gather(&self, schema: &'a Value, shape: &mut Shape<'a>, followed: &mut BTreeSet<&'a str>, depth: usize) {
        let Some(keywords) = schema.as_object().filter(|_| depth < SCHEMA_DEPTH) else {
            shape.constraints.insert("schema", self.normal(schema));
            return;
        };
        let target = self.target(schema).and_then(|name| Some((name, self.definitions.get(name)?)));
        if let Some((_, definition)) = target.filter(|(name, _)| followed.insert(name)) {
            self.gather(definition, shape, followed, depth + 1);
        }
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("$ref", _) if target.is_some() => {}
                ("allOf", Value::Array(parts)) => {
                    parts.iter().for_each(|part| self.gather(part, shape, followed, depth + 1));
                }
                ("anyOf", Value::Array(alternatives)) => shape.alternatives = alternatives,
                ("properties", Value::Object(fields)) => {
                    shape.fields.extend(fields.iter().map(|(name, field)| (name.as_str(), field)));
                }
                ("required", Value::Array(names)) => shape.required.extend(names.iter().filter_map(Value::as_str)),
                ("additionalProperties", open) if *open == true || open.as_object().is_some_and(Map::is_empty) => {}
                ("items", _) => shape.items = Some(value),
                ("description", _) => shape.description = Some(value),
                (keyword, _) => drop(shape.constraints.insert(keyword, self.normal_keyword(keyword, value))),
            }
        }
    }

    /// Gives a union the fields that all its alternatives require, and those of any that `other` has too.
    pub fn merge_alternatives(&self, union: &mut Shape<'a>, other: &Shape) {
        let mut offered = BTreeMap::new();
        let mut required: Option<BTreeSet<_>> = None;
        for alternative in union.alternatives {
            let shape = self.shape(alternative, None);
            required = Some(required.map_or_else(|| shape.required.clone(), |so_far| &so_far & &shape.required));
            for (name, field) in shape.fields {
                offered.entry(name).or_insert(field);
            }
        }
        union.required.extend(required.unwrap_or_default());
        offered.retain(|name, _| union.required.contains(name) || other.fields.contains_key(name));
        union.fields.extend(offered);
    }
}
