//! The server's catalog, as far as this connection has seen it.

use countersign_schemas::Snapshot;
use serde_json::{Value, json};

use crate::{
    catalog::Listing,
    live::{
        LiveError,
        protocol::{LISTS, SERVER_KEY},
    },
};

#[derive(Default)]
pub(super) struct Known {
    handshake: Option<Value>,
    /// The pages of each list that was read to its end.
    lists: [Option<Vec<Value>>; 4],
    /// A modern server names itself on any result and may be replaced between two, so only its latest word counts.
    server: Option<Value>,
    snapshot: Option<Snapshot>,
}

impl Known {
    /// Null if there has been none.
    pub fn handshake(&self) -> &Value {
        self.handshake.as_ref().unwrap_or(&Value::Null)
    }

    pub fn set_handshake(&mut self, handshake: Option<Value>) {
        (self.handshake, self.snapshot) = (handshake, None);
    }

    pub fn set_list(&mut self, list: usize, pages: Option<Vec<Value>>) {
        (self.lists[list], self.snapshot) = (pages, None);
    }

    /// Moves what the server says of itself out of `result`, and tells whether that replaces something else.
    pub fn take_server(&mut self, result: &mut Value) -> bool {
        let Some(server) =
            result.get_mut("_meta").and_then(Value::as_object_mut).and_then(|meta| meta.remove(SERVER_KEY))
        else {
            return false;
        };
        self.snapshot = None;
        self.server.replace(server).is_some_and(|earlier| Some(&earlier) != self.server.as_ref())
    }

    pub fn snapshot(&mut self) -> Result<&Snapshot, LiveError> {
        let snapshot = self.snapshot.take().map_or_else(|| self.assemble(None), Ok)?;
        Ok(self.snapshot.insert(snapshot))
    }

    /// The catalog, with these pages in place of one list.
    pub fn assemble(&self, replacement: Option<(usize, &[Value])>) -> Result<Snapshot, LiveError> {
        let mut listing = Listing::default();
        let mut add = |result: &Value| listing.add_result(result).map(drop);
        self.handshake.iter().try_for_each(&mut add)?;
        let mut read = Vec::new();
        for (index, list) in LISTS.iter().enumerate() {
            let replaced = replacement.filter(|(replaced, _)| *replaced == index).map(|(_, pages)| pages);
            let Some(pages) = replaced.or(self.lists[index].as_deref()) else { continue };
            read.push(*list);
            pages.iter().try_for_each(&mut add)?;
        }
        // A catalog needs one list, and a handshake has to be judged before any can be asked for.
        if read.is_empty() {
            read.push(LISTS[3]);
        }
        for list in read {
            add(&json!({list.field: [], "_meta": self.server.as_ref().map(|server| json!({SERVER_KEY: server}))}))?;
        }
        Ok(listing.finish()?)
    }
}
