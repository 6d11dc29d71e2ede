//! What the server sends: handshakes and listings are checked, and only replies that are awaited pass.

use serde_json::Value;

use super::{Fate, Pending, Relay, refresh::Reading, withhold};
use crate::live::{
    LiveError,
    protocol::{self, INTERNAL_ERROR, LISTS, Message},
    walk::Walk,
};

const HANDSHAKE: &str = "the handshake";

impl Relay<'_> {
    pub(super) fn take_from_server(&mut self, line: Vec<u8>) {
        if let Some(line) = self.sift(line, Self::check_server_message) {
            self.tell_client(line);
        }
    }

    pub(super) fn take_failure(&mut self, id: Option<&Value>, error: LiveError) {
        match id.zip(id.and_then(|id| self.pending.remove(&protocol::id_key(id)))) {
            Some((_, Pending::OwnPage { list })) => self.take_own_page(list, Err(error), 0),
            Some((_, Pending::Abandoned)) => {}
            Some((_, Pending::OwnHandshake { .. })) | None => self.gate.warn(&error.to_string()),
            Some((id, _)) => self.refuse(id, INTERNAL_ERROR, &error.to_string()),
        }
    }

    fn check_server_message(&mut self, bytes: &[u8]) -> Fate {
        let Some(message) = Message::read(bytes) else {
            return self.unchecked("a line from the server that is not one clear JSON-RPC message");
        };
        if let Some(method) = &message.method {
            let changed = LISTS.iter().zip(&mut self.lists).filter(|(list, _)| list.changed_notification() == *method);
            changed.for_each(|(_, state)| state.mark_changed());
            return Fate::Pass;
        }
        let pending = message.id.as_ref().and_then(|id| self.pending.remove(&protocol::id_key(id)));
        let credentials = &self.server.credentials;
        let checked = match pending {
            None if message.id.is_none() && message.error.is_some() => return Fate::Pass,
            // Clients match ids loosely, taking "1" for 1, so this could be a listing in disguise.
            None => return self.unchecked("a reply to no open request"),
            Some(Pending::Other) => return Fate::Pass,
            Some(Pending::Subscription) => {
                self.subscription = None;
                return Fate::Pass;
            }
            Some(Pending::Abandoned) => return Fate::Keep,
            Some(Pending::OwnPage { list }) => {
                self.take_own_page(list, message.outcome(LISTS[list].method, credentials), bytes.len());
                return Fate::Keep;
            }
            Some(Pending::OwnHandshake { .. }) => {
                if let Err(error) =
                    message.outcome(HANDSHAKE, credentials).and_then(|result| self.take_handshake(result))
                {
                    self.gate.warn(&error.to_string());
                }
                return Fate::Keep;
            }
            Some(Pending::Handshake | Pending::Page { .. }) if message.error.is_some() => return Fate::Pass,
            Some(Pending::Handshake) => self.check_handshake(&message),
            Some(Pending::Page { list, cursor }) => self.check_page(&message, list, cursor),
        };
        match checked {
            Ok(reply) if self.enforces => Fate::Replace(reply),
            Ok(_) => Fate::Pass,
            Err(error) => {
                // The cause may quote the server, so it goes to the log and not to the model.
                self.gate.warn(&format!("could not check a reply: {error}"));
                let text = "countersign: the server's reply was withheld, because it could not be checked";
                let id = message.id.unwrap_or_default();
                if self.enforces { Fate::Replace(protocol::error_reply(&id, INTERNAL_ERROR, text)) } else { Fate::Pass }
            }
        }
    }

    fn take_handshake(&mut self, mut result: Value) -> Result<(), LiveError> {
        self.known.take_server(&mut result);
        self.known.set_handshake(Some(result));
        self.progress.has_news = true;
        self.known.snapshot().map(drop).inspect_err(|_| self.known.set_handshake(None))
    }

    fn check_handshake(&mut self, reply: &Message<'_>) -> Result<Vec<u8>, LiveError> {
        self.take_handshake(reply.outcome(HANDSHAKE, &self.server.credentials)?)?;
        let ruling = self.gate.judge(self.known.snapshot()?);
        edit(reply, &ruling)
    }

    /// Judges the very bytes that the client is about to get, never the proxy's own listing of the same thing.
    fn check_page(&mut self, reply: &Message<'_>, list: usize, cursor: Option<String>) -> Result<Vec<u8>, LiveError> {
        let mut result = reply.outcome(LISTS[list].method, &self.server.credentials)?;
        if self.known.take_server(&mut result) {
            self.lists.iter_mut().for_each(|state| state.mark_changed());
            self.known.set_handshake(None);
            self.progress.has_asked_for_handshake = false;
        }
        let continued = self.lists[list].client_walk.take_if(|walk| cursor.is_some() && walk.cursor == cursor);
        let is_from_start = cursor.is_none() || continued.is_some();
        let mut walk = continued.unwrap_or_else(|| Walk::new(LISTS[list]));
        let is_last = walk.add(Ok(result), reply.bytes.len(), true)?;
        let seen = self.known.assemble(Some((list, &walk.pages)))?;
        let ruling = self.gate.judge(&seen);
        match (is_from_start, is_last) {
            (true, true) => {
                self.lists[list].handed = Some(ruling.withheld_from(LISTS[list], &seen));
                self.finish_reading(list, Reading::Done, Some(walk.pages));
                self.note_client_interest();
            }
            (true, false) => self.lists[list].client_walk = Some(walk),
            (false, _) => self.lists[list].mark_changed(),
        }
        edit(reply, &ruling)
    }
}

fn edit(reply: &Message<'_>, ruling: &super::Ruling) -> Result<Vec<u8>, LiveError> {
    let place = reply.result.clone().unwrap_or_default();
    let result = withhold::from_result(&reply.bytes[place.clone()], ruling);
    let result = result.ok_or_else(|| LiveError::Protocol("two of its keys differ only in case".into()))?;
    Ok([&reply.bytes[..place.start], &result, &reply.bytes[place.end..]].concat())
}
