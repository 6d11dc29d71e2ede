//! The vocabulary of JSON Schema: which keywords constrain a value, in which drafts, and for which kinds of value.

use std::ops::{BitAnd, BitOr};

use serde_json::Value;

/// A set of kinds of JSON value. Numbers are two kinds, so that every `type` is a union of kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(2);
    pub const FRACTION: Self = Self(4);
    pub const BOOLEAN: Self = Self(8);
    pub const OBJECT: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const NULL: Self = Self(64);
    pub const NUMBER: Self = Self(2 | 4);
    pub const ALL: Self = Self(127);

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => Self::FRACTION,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// What a `type` keyword admits, unless it is malformed.
    pub fn of_type(value: &Value) -> Option<Self> {
        match value {
            Value::Array(names) => {
                names.iter().try_fold(Self::NONE, |all, name| Some(all | Self::named(name.as_str()?)?))
            }
            _ => Self::named(value.as_str()?),
        }
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOLEAN,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            _ => return None,
        })
    }

    pub fn overlaps(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..7).map(|bit| Self(1 << bit)).filter(move |&kind| self.overlaps(kind))
    }

    /// The kinds in words, such as "a string or null".
    pub fn describe(self) -> String {
        let whole_numbers = self & Self::NUMBER == Self::NUMBER;
        let name = |kind| match kind {
            Self::STRING => Some("a string"),
            Self::INTEGER if whole_numbers => Some("a number"),
            Self::INTEGER => Some("an integer"),
            Self::FRACTION => (!whole_numbers).then_some("a fraction"),
            Self::BOOLEAN => Some("a boolean"),
            Self::OBJECT => Some("an object"),
            Self::ARRAY => Some("an array"),
            _ => Some("null"),
        };
        self.each().filter_map(name).collect::<Vec<_>>().join(" or ")
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A dialect of JSON Schema, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draft {
    Four,
    Six,
    Seven,
    Y2019,
    /// No `$schema`. MCP then means 2020-12, but servers also use the older spelling of tuples.
    Unstated,
    Y2020,
}

impl Draft {
    pub fn named(uri: &Value) -> Option<Self> {
        let uri = uri.as_str()?;
        let address = uri.strip_prefix("https://").or_else(|| uri.strip_prefix("http://"))?;
        Some(match address.strip_suffix('#').unwrap_or(address) {
            "json-schema.org/draft-04/schema" => Self::Four,
            "json-schema.org/draft-06/schema" => Self::Six,
            "json-schema.org/draft-07/schema" => Self::Seven,
            "json-schema.org/draft/2019-09/schema" => Self::Y2019,
            "json-schema.org/draft/2020-12/schema" => Self::Y2020,
            _ => return None,
        })
    }
}

/// The keywords that hold definitions.
pub(super) const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// The keywords that describe a value and leave it unconstrained.
pub(super) const NOTES: [&str; 7] =
    ["description", "title", "$comment", "examples", "example", "default", "deprecated"];

/// Whether `keyword` is a constraint that `draft` knows, with a value of the right form.
pub(super) fn constrains(keyword: &str, value: &Value, draft: Draft) -> bool {
    let is_schema = |value: &Value| value.is_object() || value.is_boolean();
    let is_names = |value: &Value| value.as_array().is_some_and(|names| names.iter().all(Value::is_string));
    let is_list = |value: &Value| value.as_array().is_some_and(|schemas| !schemas.is_empty());
    let each = |test: &dyn Fn(&Value) -> bool| value.as_object().is_some_and(|members| members.values().all(test));
    match keyword {
        "type" => Kinds::of_type(value).is_some(),
        "enum" => value.is_array(),
        "const" => draft >= Draft::Six,
        "minimum" | "maximum" => value.is_number(),
        "exclusiveMinimum" | "exclusiveMaximum" => draft >= Draft::Six && value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|step| step > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => value.is_u64(),
        "minContains" | "maxContains" => draft >= Draft::Y2019 && value.is_u64(),
        "pattern" | "format" | "$ref" | "$dynamicRef" | "$recursiveRef" => value.is_string(),
        "uniqueItems" => value.is_boolean(),
        "required" => is_names(value),
        "properties" | "patternProperties" => value.is_object(),
        "additionalProperties" | "not" => is_schema(value),
        "items" => is_schema(value) || (draft < Draft::Y2020 && value.is_array()),
        "additionalItems" => draft < Draft::Y2020 && is_schema(value),
        "prefixItems" => draft >= Draft::Unstated && is_list(value),
        "allOf" | "anyOf" | "oneOf" => is_list(value),
        "contains" | "propertyNames" => draft >= Draft::Six && is_schema(value),
        "if" | "then" | "else" => draft >= Draft::Seven && is_schema(value),
        "dependencies" => draft <= Draft::Seven && each(&|member| is_names(member) || is_schema(member)),
        "dependentRequired" => draft >= Draft::Y2019 && each(&is_names),
        "dependentSchemas" => draft >= Draft::Y2019 && each(&is_schema),
        "unevaluatedProperties" | "unevaluatedItems" => draft >= Draft::Y2019 && is_schema(value),
        _ => false,
    }
}

/// The kinds of value that a constraint can refuse, or `None` if `keyword` is no constraint in any draft.
pub(super) fn governed(keyword: &str) -> Option<Kinds> {
    Some(match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => Kinds::NUMBER,
        "minLength" | "maxLength" | "pattern" => Kinds::STRING,
        "format" => Kinds::STRING | Kinds::NUMBER,
        "minItems" | "maxItems" | "uniqueItems" | "items" | "prefixItems" | "additionalItems" | "contains"
        | "minContains" | "maxContains" | "unevaluatedItems" => Kinds::ARRAY,
        "minProperties"
        | "maxProperties"
        | "required"
        | "properties"
        | "patternProperties"
        | "additionalProperties"
        | "propertyNames"
        | "dependencies"
        | "dependentRequired"
        | "dependentSchemas"
        | "unevaluatedProperties" => Kinds::OBJECT,
        "type" | "enum" | "const" | "not" | "allOf" | "anyOf" | "oneOf" | "if" | "then" | "else" | "$ref"
        | "$dynamicRef" | "$recursiveRef" => Kinds::ALL,
        _ => return None,
    })
}

/// Whether `word` belongs to JSON Schema itself, and so says nothing of the author's.
pub(in crate::catalog) fn is_reserved(word: &str) -> bool {
    governed(word).is_some()
        || NOTES.contains(&word)
        || DEFINITIONS.contains(&word)
        || Kinds::named(word).is_some()
        || format_sample(word).is_some()
        || matches!(word, "int32" | "int64" | "float" | "double")
}

/// A string in a standard format.
pub(super) fn format_sample(format: &str) -> Option<&'static str> {
    Some(match format {
        "date-time" => "2000-01-01T00:00:00Z",
        "date" => "2000-01-01",
        "time" => "00:00:00Z",
        "duration" => "P1D",
        "email" | "idn-email" => "a@example.com",
        "hostname" | "idn-hostname" => "example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "uri" | "iri" | "url" | "uri-reference" | "iri-reference" | "uri-template" => "https://example.com/",
        "uuid" => "00000000-0000-4000-8000-000000000000",
        "json-pointer" => "/a",
        "regex" => "a",
        _ => return None,
    })
}

/// The subschemas that `keyword` holds directly.
pub(super) fn subschemas<'a>(keyword: &str, value: &'a Value) -> Vec<&'a Value> {
    match (keyword, value) {
        (
            "properties" | "patternProperties" | "dependencies" | "dependentSchemas" | "$defs" | "definitions",
            Value::Object(members),
        ) => members.values().collect(),
        ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(schemas)) => schemas.iter().collect(),
        (
            "items"
            | "additionalItems"
            | "additionalProperties"
            | "contains"
            | "propertyNames"
            | "not"
            | "if"
            | "then"
            | "else"
            | "unevaluatedProperties"
            | "unevaluatedItems",
            _,
        ) => vec![value],
        _ => Vec::new(),
    }
}

/// Whether two schemas are written alike, apart from their notes.
pub(super) fn same_apart_from_notes(left: &Value, right: &Value) -> bool {
    let (Value::Object(left), Value::Object(right)) = (left, right) else { return left == right };
    let is_kept = |(keyword, _): &(&String, &Value)| !NOTES.contains(&keyword.as_str());
    let same = |keyword: &str, left: &Value, right: &Value| {
        let (inner_left, inner_right) = (subschemas(keyword, left), subschemas(keyword, right));
        let same_frame = match (left, right) {
            _ if inner_left.is_empty() => return left == right,
            _ if std::ptr::eq(inner_left[0], left) => return same_apart_from_notes(left, right),
            (Value::Object(left), Value::Object(right)) => left.keys().eq(right.keys()),
            (Value::Array(left), Value::Array(right)) => left.len() == right.len(),
            _ => false,
        };
        same_frame && inner_left.iter().zip(inner_right).all(|(left, right)| same_apart_from_notes(left, right))
    };
    left.iter().filter(is_kept).count() == right.iter().filter(is_kept).count()
        && left.iter().filter(is_kept).all(|(key, value)| right.get(key).is_some_and(|other| same(key, value, other)))
}
