//! The headers in which the modern era repeats parts of a request's body.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use serde_json::Value;

use super::Headers;
use crate::live::{protocol::Message, spans};

/// `Mcp-Method` and, where the method has one, `Mcp-Name`.
pub(super) fn routing(message: &Message<'_>) -> Headers {
    let Some(method) = &message.method else { return Headers::new() };
    let name = match method.as_str() {
        "tools/call" | "prompts/get" => spans::string(message.params, "name"),
        "resources/read" => spans::string(message.params, "uri"),
        _ if method.starts_with("tasks/") => spans::string(message.params, "taskId"),
        _ => None,
    };
    let name = name.map(|name| ("mcp-name".to_owned(), encode(&name)));
    [("mcp-method".to_owned(), encode(method))].into_iter().chain(name).collect()
}

/// An `Mcp-Param-*` header for each of `arguments` that `schema` marks with `x-mcp-header`.
pub(in crate::live) fn mirrored_arguments(schema: &Value, arguments: &[u8]) -> Headers {
    let mut headers = Headers::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if property.get("x-mcp-header").is_none() && property.get("properties").is_none() {
            continue;
        }
        let Some(argument) = spans::member(arguments, name) else { continue };
        let Some(header) = property["x-mcp-header"].as_str() else {
            headers.extend(mirrored_arguments(property, argument));
            continue;
        };
        let text = match serde_json::from_slice(argument) {
            Ok(Value::String(text)) => text,
            Ok(value @ (Value::Number(_) | Value::Bool(_))) => value.to_string(),
            _ => continue,
        };
        headers.push((format!("mcp-param-{header}"), encode(&text)));
    }
    headers
}

fn encode(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text.trim() == text;
    if is_plain && !text.starts_with("=?base64?") {
        text.to_owned()
    } else {
        format!("=?base64?{}?=", STANDARD.encode(text))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn marked_arguments_are_repeated_and_encoded_when_a_header_could_not_hold_them() {
        let schema = json!({"properties": {
            "city": {"x-mcp-header": "City"},
            "more": {"properties": {"zone": {"x-mcp-header": "Zone"}}},
            "text": {"type": "string"},
            "unset": {"x-mcp-header": "Unset"},
        }});
        let headers = mirrored_arguments(&schema, r#"{"city":"Köln","more":{"zone":7},"text":"x"}"#.as_bytes());
        let expected = [("mcp-param-City", "=?base64?S8O2bG4=?="), ("mcp-param-Zone", "7")];
        assert_eq!(headers, expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
}
