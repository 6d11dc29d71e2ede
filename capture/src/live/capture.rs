//! Lists a server's whole catalog, as a client that can do nothing else.

use std::{
    collections::BTreeSet,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use countersign_schemas::{
    Snapshot, Surface,
    limits::{
        INPUT_BYTES,
        live::{ERA_PROBE, LIST_ATTEMPTS, TIMEOUT},
    },
};
use serde_json::{Map, Value, json};

use super::{
    Era, LiveError, Server,
    http::HttpError,
    link::{Event, Link, Purpose},
    protocol::{self, DISCOVER, INITIALIZE, LEGACY_REVISIONS, LISTS, List, MODERN_ERRORS, MODERN_REVISION, Message},
    server::Place,
    walk::Walk,
};
use crate::catalog::Listing;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(u32::MAX as u64);

/// How to list a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The era to speak. By default it is the modern one if the server has it.
    pub era: Option<Era>,
    /// How long the whole listing may take.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { era: None, timeout: TIMEOUT }
    }
}

/// A server's whole catalog.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capture {
    /// All four lists, the instructions, the capabilities and what the server says of itself.
    pub snapshot: Snapshot,
    /// The era that was spoken.
    pub era: Era,
}

/// Lists `server`. A local one is started, and has ended with its whole process group when this returns.
pub fn capture(server: &Server, options: &Options) -> Result<Capture, LiveError> {
    let deadline = Instant::now() + options.timeout.min(LONGEST_TIMEOUT);
    let mut era = options.era;
    for _ in 0..LIST_ATTEMPTS {
        match Session::open(server, deadline).map_err(Stop::Failed).and_then(|session| session.run(era)) {
            Ok(capture) => return Ok(capture),
            Err(Stop::StartOver(next)) => era = next.or(era),
            Err(Stop::Late | Stop::Failed(LiveError::Http(HttpError::TimedOut(_)))) => {
                return Err(LiveError::TimedOut(options.timeout));
            }
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    Err(LiveError::Protocol("the server keeps ending its session".into()))
}

enum Stop {
    Failed(LiveError),
    Late,
    /// A new connection is needed, in this era if one has been ruled out.
    StartOver(Option<Era>),
}

impl<E: Into<LiveError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

struct Session<'a> {
    // Dropped before the link, whose threads may be waiting to deliver.
    events: Receiver<Event>,
    link: Link,
    server: &'a Server,
    deadline: Instant,
    meta: Option<Value>,
    requests_sent: u64,
    /// The id of a `server/discover` that was given up on.
    unanswered_probe: Option<Value>,
    bytes_read: usize,
    changed: BTreeSet<Surface>,
}

impl<'a> Session<'a> {
    fn open(server: &'a Server, deadline: Instant) -> Result<Self, LiveError> {
        let (sender, events) = mpsc::sync_channel(1);
        let link = Link::open(server, Purpose::Capture { deadline }, sender)?;
        let changed = BTreeSet::new();
        Ok(Self {
            events,
            link,
            server,
            deadline,
            meta: None,
            requests_sent: 0,
            unanswered_probe: None,
            bytes_read: 0,
            changed,
        })
    }

    fn run(mut self, era: Option<Era>) -> Result<Capture, Stop> {
        let discovered = match era {
            Some(Era::Legacy) => None,
            Some(Era::Modern) => Some(self.discover(self.deadline)?),
            None => self.probe()?,
        };
        let (era, handshake) = match discovered {
            Some(handshake) => (Era::Modern, handshake),
            None => (Era::Legacy, self.initialize()?),
        };
        let mut listing = Listing::default();
        listing.add_result(&handshake)?;
        for (list, pages) in self.read_lists(&handshake)? {
            listing.add_absent(list.surface);
            pages.iter().try_for_each(|page| listing.add_result(page).map(drop))?;
        }
        let snapshot = listing.finish()?;
        self.server.refuse_echo(&snapshot)?;
        Ok(Capture { snapshot, era })
    }

    /// The result of `server/discover`, or `None` from a legacy server.
    fn probe(&mut self) -> Result<Option<Value>, Stop> {
        let is_local = matches!(self.server.place, Place::Local { .. });
        let patience = ERA_PROBE.min(self.deadline.saturating_duration_since(Instant::now()) / 2);
        match self.discover(if is_local { Instant::now() + patience } else { self.deadline }) {
            Ok(handshake) => return Ok(Some(handshake)),
            Err(Stop::Late) if is_local => self.unanswered_probe = Some(self.requests_sent.into()),
            // Some legacy servers die of a request that they do not know.
            Err(Stop::Failed(LiveError::Ended(_))) => return Err(Stop::StartOver(Some(Era::Legacy))),
            Err(Stop::Failed(error)) if suggests_legacy(&error) => {}
            Err(stop) => return Err(stop),
        }
        self.meta = None;
        Ok(None)
    }

    fn discover(&mut self, deadline: Instant) -> Result<Value, Stop> {
        self.meta = Some(json!({
            protocol::REVISION_KEY: MODERN_REVISION,
            protocol::CAPABILITIES_KEY: {},
            protocol::CLIENT_KEY: protocol::own_identity(),
        }));
        let handshake = self.ask(DISCOVER, Map::new(), deadline)?;
        match handshake["supportedVersions"].as_array() {
            Some(offered) if offered.contains(&MODERN_REVISION.into()) => Ok(handshake),
            Some(_) => Err(self.no_common_revision(&handshake["supportedVersions"])),
            None => Err(LiveError::Protocol(format!("the result of {DISCOVER} has no \"supportedVersions\"")).into()),
        }
    }

    fn initialize(&mut self) -> Result<Value, Stop> {
        let params = Map::from_iter([
            ("protocolVersion".to_owned(), json!(LEGACY_REVISIONS[0])),
            ("capabilities".to_owned(), json!({})),
            ("clientInfo".to_owned(), protocol::own_identity()),
        ]);
        let handshake = match self.ask(INITIALIZE, params, self.deadline) {
            Err(Stop::Failed(LiveError::Ended(_))) if self.unanswered_probe.is_some() => {
                Err(Stop::StartOver(Some(Era::Legacy)))
            }
            other => other,
        }?;
        self.unanswered_probe = None;
        if !LEGACY_REVISIONS.iter().any(|revision| handshake["protocolVersion"] == *revision) {
            return Err(self.no_common_revision(&handshake["protocolVersion"]));
        }
        self.link.send(protocol::notification(protocol::INITIALIZED), Vec::new());
        Ok(handshake)
    }

    fn no_common_revision(&self, offered: &Value) -> Stop {
        LiveError::Revision(self.server.credentials.quote(&offered.to_string())).into()
    }

    /// Pages are no snapshot, so a list that changed after its walk began is read again.
    fn read_lists(&mut self, handshake: &Value) -> Result<Vec<(List, Vec<Value>)>, Stop> {
        let mut lists: Vec<_> =
            LISTS.into_iter().filter(|list| list.is_wanted(handshake)).map(|list| (list, Vec::new())).collect();
        self.changed.extend(LISTS.map(|list| list.surface));
        for _ in 0..LIST_ATTEMPTS {
            for (list, pages) in &mut lists {
                if self.changed.remove(&list.surface) {
                    *pages = self.walk(*list, list.is_advertised(handshake))?;
                }
            }
        }
        match lists.iter().find(|(list, pages)| pages.len() > 1 && self.changed.contains(&list.surface)) {
            Some((list, _)) => Err(LiveError::Unsettled(list.method).into()),
            None => Ok(lists),
        }
    }

    fn walk(&mut self, list: List, is_advertised: bool) -> Result<Vec<Value>, Stop> {
        let mut walk = Walk::new(list);
        loop {
            let bytes_before = self.bytes_read;
            let outcome = match self.ask(list.method, walk.parameters(), self.deadline) {
                Ok(page) => Ok(page),
                Err(Stop::Failed(error)) => Err(error),
                Err(stop) => return Err(stop),
            };
            if walk.add(outcome, self.bytes_read - bytes_before, is_advertised)? {
                return Ok(walk.pages);
            }
        }
    }

    fn ask(&mut self, method: &'static str, params: Map<String, Value>, deadline: Instant) -> Result<Value, Stop> {
        self.requests_sent += 1;
        let id = Value::from(self.requests_sent);
        self.link.send(protocol::request(&id, method, params, self.meta.as_ref()), Vec::new());
        loop {
            let time_left = deadline.checked_duration_since(Instant::now()).ok_or(Stop::Late)?;
            let bytes = match self.events.recv_timeout(time_left).map_err(|_| Stop::Late)? {
                Event::FromServer(bytes) => bytes,
                Event::Failed { error, .. } | Event::Closed(error) => return Err(self.link.explain(error).into()),
                Event::NewSession => return Err(Stop::StartOver(None)),
                Event::FromClient(_) | Event::ClientClosed => continue,
            };
            self.bytes_read += bytes.len();
            if self.bytes_read > INPUT_BYTES {
                return Err(LiveError::TooLarge.into());
            }
            let mut outcome = None;
            for text in Message::split(&bytes) {
                match Message::read(text) {
                    Some(message) if message.answers(&id) || (message.id.is_none() && message.error.is_some()) => {
                        outcome = outcome.or(Some(message.outcome(method, &self.server.credentials)));
                    }
                    Some(message) => self.attend_to(&message)?,
                    None if text.windows(9).any(|part| part == b"\"jsonrpc\"") && text.starts_with(b"{\"") => {
                        return Err(LiveError::Protocol("a message is cut short, malformed or ambiguous".into()).into());
                    }
                    // Many servers log to standard output, and clients skip those lines.
                    None => {}
                }
            }
            if let Some(outcome) = outcome {
                return Ok(outcome?);
            }
        }
    }

    fn attend_to(&mut self, message: &Message<'_>) -> Result<(), Stop> {
        match (&message.method, &message.id) {
            (Some(method), Some(id)) if method == "ping" => {
                self.link.send(json!({"jsonrpc": "2.0", "id": id, "result": {}}).to_string().into_bytes(), Vec::new());
            }
            (Some(_), Some(id)) => {
                self.link.send(protocol::error_reply(id, protocol::METHOD_NOT_FOUND, "Method not found"), Vec::new());
            }
            (Some(method), None) => {
                let changed = LISTS.iter().filter(|list| list.changed_notification() == *method);
                self.changed.extend(changed.map(|list| list.surface));
            }
            // It was only slow to start, and the `initialize` that followed may have tied it to the legacy era.
            (None, _) if self.unanswered_probe.as_ref().is_some_and(|probe| message.answers(probe)) => {
                let handshake = message.outcome(DISCOVER, &self.server.credentials).unwrap_or_default();
                if handshake["supportedVersions"]
                    .as_array()
                    .is_some_and(|offered| offered.contains(&MODERN_REVISION.into()))
                {
                    return Err(Stop::StartOver(Some(Era::Modern)));
                }
            }
            (None, _) => {}
        }
        Ok(())
    }
}

/// Legacy servers refuse `server/discover` in every way imaginable, so only what rules them out is listed.
fn suggests_legacy(error: &LiveError) -> bool {
    match error {
        LiveError::Refused { code, .. } => !MODERN_ERRORS.contains(code),
        LiveError::Revision(offered) => LEGACY_REVISIONS.iter().any(|revision| offered.contains(revision)),
        LiveError::Protocol(_) => true,
        other => other.http_status().is_some_and(|status| !matches!(status, 401 | 403 | 429)),
    }
}
