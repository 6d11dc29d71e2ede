//! What the client sends: calls are checked, and the rest is noted so that its replies can be.

use countersign_schemas::{Snapshot, Surface, visible};
use serde_json::Value;

use super::{Fate, Pending, Relay, Ruling, refresh::Reading};
use crate::live::{
    link::{self, Headers},
    protocol::{
        self, CANCELLED, CAPABILITIES_KEY, CLIENT_KEY, DISCOVER, INITIALIZE, INTERNAL_ERROR, INVALID_PARAMS,
        INVALID_REQUEST, LISTS, Message, REVISION_KEY,
    },
    spans,
};

/// The methods that use an item, with the lists that could hold it; the first also gives its name's parameter.
const CALLS: [(&str, &[usize]); 3] = [("tools/call", &[0]), ("prompts/get", &[1]), ("resources/read", &[2, 3])];

pub(super) struct Call {
    id: Value,
    name: String,
    pub lists: &'static [usize],
    message: Vec<u8>,
}

impl Call {
    fn item(&self) -> String {
        LISTS[self.lists[0]].item_key(&self.name)
    }

    /// Tools and templates hand out the addresses of resources that are in no list.
    fn must_be_listed(&self) -> bool {
        LISTS[self.lists[0]].surface != Surface::Resources
    }
}

impl Relay<'_> {
    pub(super) fn take_from_client(&mut self, line: Vec<u8>) {
        if let Some(line) = self.sift(line, Self::note_client_message) {
            let headers = self.headers_for(&line);
            self.link.send(line, headers);
        }
    }

    fn note_client_message(&mut self, bytes: &[u8]) -> Fate {
        let Some(message) = Message::read(bytes) else {
            if self.enforces {
                self.refuse(
                    &Value::Null,
                    INVALID_REQUEST,
                    "the client sent something that is not one clear JSON-RPC message",
                );
            }
            return if self.enforces { Fate::Keep } else { Fate::Pass };
        };
        let Some(method) = message.method.as_deref() else { return Fate::Pass };
        let called = CALLS.iter().find(|(call, _)| *call == method).map(|&(_, lists)| lists);
        let Some(id) = &message.id else {
            if let Some(cancelled) = message.is(CANCELLED).then(|| message.parameter("requestId")).flatten() {
                self.held.retain(|call| call.id != cancelled);
                self.pending.remove(&protocol::id_key(&cancelled));
            }
            return if called.is_some() { self.unchecked("a call that has no id") } else { Fate::Pass };
        };
        // The reply to a listing could otherwise pass as that to something harmless.
        if self.enforces
            && (self.pending.contains_key(&protocol::id_key(id)) || self.held.iter().any(|call| call.id == *id))
        {
            self.refuse(&Value::Null, INVALID_REQUEST, "the client reused the id of a request that is still open");
            return Fate::Keep;
        }
        self.note_era(&message);
        let pending = match (method, called, LISTS.iter().position(|list| list.method == method)) {
            (INITIALIZE | DISCOVER, ..) => Pending::Handshake,
            (_, _, Some(list)) => Pending::Page { list, cursor: spans::string(message.params, "cursor") },
            (_, Some(lists), _) => return self.take_call(&message, id, lists),
            ("subscriptions/listen", ..) => {
                self.subscription = message.parameter("notifications").map(|chosen| (id.clone(), chosen));
                Pending::Subscription
            }
            _ => Pending::Other,
        };
        self.pending.insert(protocol::id_key(id), pending);
        Fate::Pass
    }

    fn note_era(&mut self, request: &Message<'_>) {
        if request.is(INITIALIZE) {
            self.meta = None;
        } else if let Some(Value::Object(mut meta)) =
            request.parameter("_meta").filter(|meta| meta.get(REVISION_KEY).is_some())
        {
            meta.retain(|key, _| [REVISION_KEY, CAPABILITIES_KEY, CLIENT_KEY].contains(&key.as_str()));
            self.meta = Some(meta.into());
        }
    }

    /// Every call waits its turn in `held`, which is no wait at all if its item is known.
    fn take_call(&mut self, message: &Message<'_>, id: &Value, lists: &'static [usize]) -> Fate {
        self.note_client_interest();
        if !self.enforces {
            self.pending.insert(protocol::id_key(id), Pending::Other);
            return Fate::Pass;
        }
        let identity = LISTS[lists[0]].identity;
        let Some(name) = spans::string(message.params, identity) else {
            self.refuse(id, INVALID_PARAMS, &format!("the call has no single \"{identity}\""));
            return Fate::Keep;
        };
        let call = Call { id: id.clone(), name, lists, message: message.bytes.to_vec() };
        let is_listed = self.known.snapshot().is_ok_and(|known| known.digest(&call.item()).is_some());
        for &list in lists {
            let state = &mut self.lists[list];
            if matches!(state.reading, Reading::Failed) || (!is_listed && call.must_be_listed()) {
                state.read_again();
            }
        }
        self.held.push(call);
        Fate::Keep
    }

    /// Sends or refuses a call whose lists are as fresh as they will get.
    pub(super) fn settle(&mut self, call: Call) {
        let failure = call.lists.iter().find(|&&list| matches!(self.lists[list].reading, Reading::Failed));
        let (None, Ok(known)) = (failure, self.known.snapshot()) else {
            return self.refuse(
                &call.id,
                INTERNAL_ERROR,
                "the call was refused, because the server's listing could not be checked",
            );
        };
        let ruling = self.gate.judge(known);
        if let Some(reason) = objection(&call, known, &ruling) {
            let reason = format!("{} was refused: {reason}", visible::escape(&call.item()));
            return self.refuse(&call.id, INVALID_PARAMS, &reason);
        }
        self.pending.insert(protocol::id_key(&call.id), Pending::Other);
        let headers = self.headers_for(&call.message);
        self.link.send(call.message, headers);
    }

    /// A client on standard input does not know that it speaks HTTP, where a modern server wants these.
    fn headers_for(&mut self, bytes: &[u8]) -> Headers {
        if self.meta.is_none() || matches!(self.link, link::Link::Local(_)) {
            return Headers::new();
        }
        let mut mirrored = || {
            let params = Message::read(bytes).filter(|message| message.is(CALLS[0].0))?.params;
            let tool = self.known.snapshot().ok()?.get(&LISTS[0].item_key(&spans::string(params, "name")?))?;
            Some(link::mirrored_arguments(&tool["inputSchema"], spans::member(params, "arguments")?))
        };
        mirrored().unwrap_or_default()
    }
}

fn objection<'a>(call: &Call, known: &Snapshot, ruling: &'a Ruling) -> Option<&'a str> {
    let item = call.item();
    let objection = ruling.against(&item);
    if objection.is_some() || known.digest(&item).is_some() {
        return objection;
    }
    if call.must_be_listed() {
        return Some("the server does not list it");
    }
    // The template with the longest fixed start is the one that the address most likely came from.
    let fixed_start = |key: &'_ str| Some(key.strip_prefix("template/")?.split('{').next()?.to_owned());
    let templates = known.keys().filter_map(|key| {
        Some((fixed_start(key).filter(|start| call.name.starts_with(start))?.len(), ruling.against(key)))
    });
    templates.max()?.1
}
