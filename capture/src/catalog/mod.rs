//! What an MCP server lists. A catalog has one fingerprint however it was saved or fetched.

mod listing;
mod saved;
mod volatile;

use countersign_schemas::{Snapshot, SnapshotError, Surface, json::JsonError};
use serde_json::{Map, Value};

pub use listing::Listing;
pub use saved::read;
pub(crate) use volatile::EXCHANGE_FIELDS;

/// Why a catalog could not be read. The caller names the source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CatalogError {
    /// There is nothing but white space.
    #[error("it is empty")]
    Empty,
    /// It is not strict JSON.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// It is JSON, but lists nothing.
    #[error("not a catalog: expected an array of tools, an object with \"tools\", or a JSON-RPC reply that holds one")]
    NotACatalog,
    /// The server answered with an error.
    #[error("the server's reply is an error, not a listing: {0}")]
    ErrorReply(String),
    /// The last page of a list points to another.
    #[error("incomplete: the last page of {0} has a `nextCursor`, so more pages follow; include every page")]
    DanglingCursor(&'static str),
    /// Something has the wrong type, is missing or is there twice.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// A path such as `tools[3]`.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// An item could not enter the snapshot.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// One of several messages is bad.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    InMessage {
        /// Which message.
        place: String,
        /// What is wrong with it.
        cause: Box<CatalogError>,
    },
}

impl CatalogError {
    fn malformed(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Malformed { place: place.into(), cause: cause.into() }
    }
}

/// One of the protocol's four lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct List {
    pub surface: Surface,
    /// The request that asks for it.
    pub method: &'static str,
    /// The field of a result that holds it.
    pub field: &'static str,
    /// The field of an entry that names it.
    pub identity: &'static str,
    /// The capability that advertises it.
    pub capability: &'static str,
}

const fn list(surface: Surface, [method, field, identity, capability]: [&'static str; 4]) -> List {
    List { surface, method, field, identity, capability }
}

pub(crate) const LISTS: [List; 4] = [
    list(Surface::Tools, ["tools/list", "tools", "name", "tools"]),
    list(Surface::Prompts, ["prompts/list", "prompts", "name", "prompts"]),
    list(Surface::Resources, ["resources/list", "resources", "uri", "resources"]),
    list(Surface::Templates, ["resources/templates/list", "resourceTemplates", "uriTemplate", "resources"]),
];

/// Where in a result's `_meta` a modern server names itself.
pub(crate) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// The fields of a handshake that are one item each.
const SINGLES: [(&str, Surface); 3] =
    [("instructions", Surface::Instructions), ("capabilities", Surface::Capabilities), ("serverInfo", Surface::Server)];

/// The start of the key of a result's field that the protocol does not define.
pub(crate) const UNKNOWN_FIELD: &str = "field/";

/// Whether the catalog's source had fields that the protocol does not define, as a manifest with a `tools` list has.
pub fn has_unknown_fields(catalog: &Snapshot) -> bool {
    catalog.keys().any(|key| key.starts_with(UNKNOWN_FIELD))
}

/// The catalog as one object, which [`read`] turns back into the same snapshot.
pub fn to_json(catalog: &Snapshot) -> Value {
    let mut file = Map::new();
    for list in LISTS.iter().filter(|list| !catalog.not_included().contains(&list.surface)) {
        let entries = catalog.items().filter(|(key, _)| Surface::of_item(key) == Some(list.surface));
        file.insert(list.field.into(), entries.map(|(_, entry)| entry.clone()).collect());
    }
    for (key, value) in catalog.items() {
        let single = SINGLES.iter().find(|(_, surface)| surface.item_prefix() == key).map(|&(field, _)| field);
        if let Some(field) = single.or_else(|| key.strip_prefix(UNKNOWN_FIELD)) {
            file.insert(field.into(), value.clone());
        }
    }
    // At the top, these fields would be taken for those of a JSON-RPC reply.
    if file.contains_key("error") || file.contains_key("result") {
        return serde_json::json!({"result": file});
    }
    Value::Object(file)
}
