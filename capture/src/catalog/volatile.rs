//! All that a fingerprint leaves out. Nothing here can carry words to a model.

use serde_json::Value;

/// Fields of a result that describe the exchange, not the server.
pub(crate) const EXCHANGE_FIELDS: [&str; 6] =
    ["nextCursor", "resultType", "ttlMs", "cacheScope", "protocolVersion", "supportedVersions"];

/// Keys of a result's own `_meta`. Inside a tool they count, since there they could hold text.
pub(super) const RESULT_META_KEYS: [&str; 5] =
    ["traceparent", "tracestate", "baggage", "progressToken", "io.modelcontextprotocol/subscriptionId"];

const LONGEST_TIMESTAMP: usize = 40;

/// Drops a resource's size and time, which follow live data, provided that they are a number and a time.
pub(super) fn strip_resource(resource: &mut Value) {
    let Some(fields) = resource.as_object_mut() else { return };
    if fields.get("size").is_some_and(Value::is_number) {
        fields.remove("size");
    }
    if let Some(Value::Object(annotations)) = fields.get_mut("annotations")
        && annotations.get("lastModified").and_then(Value::as_str).is_some_and(is_timestamp)
    {
        annotations.remove("lastModified");
        if annotations.is_empty() {
            fields.remove("annotations");
        }
    }
}

fn is_timestamp(text: &str) -> bool {
    text.len() <= LONGEST_TIMESTAMP && text.bytes().all(|byte| byte.is_ascii_digit() || b"TZ:.+- ".contains(&byte))
}
