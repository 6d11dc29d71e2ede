//! The forms in which people save a catalog.

use countersign_schemas::limits::reports::QUOTED_ERROR_CHARACTERS;
use countersign_schemas::{Snapshot, canonical::Canonical};

use super::{CatalogError, LISTS, Listing};
use crate::sse::EventReader;

/// Reads a saved catalog: an array of tools, an object with `tools` and the other lists, a JSON-RPC reply or batch,
/// JSON Lines of any of those, or an event stream.
pub fn read(text: &str) -> Result<Snapshot, CatalogError> {
    let mut listing = Listing::default();
    if is_event_stream(text) {
        read_events(text, &mut listing)?;
        return listing.finish();
    }
    match Canonical::parse_sequence(text)?.as_slice() {
        [] => return Err(CatalogError::Empty),
        [only] => add_document(only, &mut listing)?,
        several => {
            for (index, document) in several.iter().enumerate() {
                add_document(document, &mut listing).map_err(within(format!("message {}", index + 1)))?;
            }
        }
    }
    listing.finish()
}

fn is_event_stream(text: &str) -> bool {
    let start = text.trim_start();
    ["event:", "data:", "id:", "retry:", ":"].iter().any(|field| start.starts_with(field))
}

fn read_events(text: &str, listing: &mut Listing) -> Result<(), CatalogError> {
    let mut events = EventReader::new(text.as_bytes());
    while let Some(event) = events.next_event().map_err(|error| CatalogError::malformed("events", error.to_string()))? {
        if event.data.trim().is_empty() && event.cut_short {
            return Err(CatalogError::malformed("events", "the last one has no data, as if truncated"));
        }
        if matches!(event.name.trim_end(), "" | "message") && !event.data.trim().is_empty() {
            let added = Canonical::parse(&event.data).map_err(Into::into).and_then(|data| add_document(&data, listing));
            added.map_err(within(format!("the event at line {}", event.line)))?;
        }
    }
    Ok(())
}

fn add_document(document: &Canonical, listing: &mut Listing) -> Result<(), CatalogError> {
    let Some(elements) = document.elements() else {
        return add_message(document, listing);
    };
    let mut elements = elements.peekable();
    let is_message = |first: &Canonical| {
        let has = |key| first.get(key).is_some();
        !has("name") && (has("jsonrpc") || has("capabilities") || LISTS.iter().any(|list| has(list.field)))
    };
    if !elements.peek().is_some_and(is_message) {
        return listing.add_tools(document);
    }
    elements
        .enumerate()
        .try_for_each(|(index, message)| add_message(&message, listing).map_err(within(format!("[{index}]"))))
}

fn add_message(message: &Canonical, listing: &mut Listing) -> Result<(), CatalogError> {
    let fields = message.members().ok_or(CatalogError::NotACatalog)?;
    let field =
        |name: &str| fields.iter().find(|(key, value)| key == name && value.as_str() != "null").map(|pair| &pair.1);
    if let Some(error) = field("error") {
        return Err(CatalogError::ErrorReply(error.as_str().chars().take(QUOTED_ERROR_CHARACTERS).collect()));
    }
    let has_lists = LISTS.iter().any(|list| field(list.field).is_some());
    match field("result") {
        // Readers would differ on which of the two is the listing.
        Some(_) if has_lists => Err(CatalogError::malformed("result", "there are lists both inside and beside it")),
        Some(result) if result.as_str() == "{}" => Ok(()),
        Some(result) => listing.add_canonical(result).map(drop),
        None if field("method").is_some() && !has_lists => Ok(()),
        None => listing.add_fields(&fields).map(drop),
    }
}

fn within(place: String) -> impl FnOnce(CatalogError) -> CatalogError {
    |cause| CatalogError::InMessage { place, cause: Box::new(cause) }
}
