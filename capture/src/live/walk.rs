//! Follows one list from page to page.

use std::collections::BTreeSet;

use countersign_schemas::{
    SnapshotError,
    limits::{INPUT_BYTES, JSON_VALUES, live::PAGES},
};
use serde_json::{Map, Value};

use super::{
    LiveError,
    protocol::{List, METHOD_NOT_FOUND},
};

pub(super) struct Walk {
    list: List,
    /// Each page's result, without its cursor.
    pub pages: Vec<Value>,
    /// Where the next page starts. An empty string is a cursor like any other.
    pub cursor: Option<String>,
    cursors_seen: BTreeSet<String>,
    bytes: usize,
    values: usize,
}

impl Walk {
    pub fn new(list: List) -> Self {
        Self { list, pages: Vec::new(), cursor: None, cursors_seen: BTreeSet::new(), bytes: 0, values: 0 }
    }

    /// The parameters that ask for the next page.
    pub fn parameters(&self) -> Map<String, Value> {
        self.cursor.iter().map(|cursor| ("cursor".to_owned(), cursor.as_str().into())).collect()
    }

    /// Takes the outcome of that request, a reply of `bytes`, and says whether the list is now whole.
    pub fn add(
        &mut self,
        outcome: Result<Value, LiveError>,
        bytes: usize,
        is_advertised: bool,
    ) -> Result<bool, LiveError> {
        let method = self.list.method;
        let mut page = match outcome {
            Err(LiveError::Refused { code, .. })
                if self.pages.is_empty() && (code == METHOD_NOT_FOUND || !is_advertised) =>
            {
                return Ok(true);
            }
            other => other?,
        };
        if page.get(self.list.field).is_none() {
            return Err(LiveError::Protocol(format!("the result of {method} has no \"{}\"", self.list.field)));
        }
        self.cursor = match page.as_object_mut().and_then(|page| page.remove("nextCursor")) {
            None | Some(Value::Null) => None,
            Some(Value::String(cursor)) => Some(cursor),
            Some(_) => return Err(LiveError::Protocol(format!("the cursor of {method} is not a string"))),
        };
        self.values += count_values(&page);
        self.pages.push(page);
        self.bytes += bytes;
        match &self.cursor {
            _ if self.bytes > INPUT_BYTES => Err(LiveError::TooLarge),
            _ if self.values > JSON_VALUES => Err(LiveError::Catalog(SnapshotError::TooManyValues.into())),
            None => Ok(true),
            Some(cursor) if !self.cursors_seen.insert(cursor.clone()) => Err(LiveError::CursorLoop(method)),
            Some(_) if self.pages.len() >= PAGES => Err(LiveError::TooManyPages(method)),
            Some(_) => Ok(false),
        }
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(elements) => elements.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => 0,
    }
}
