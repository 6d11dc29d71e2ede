//! Stands between a client and a server, and keeps from the client whatever a [`Gate`] rules out.

mod from_client;
mod from_server;
mod known;
mod refresh;
mod withhold;

use std::{
    collections::{BTreeMap, HashMap},
    io::{BufReader, Read, Write},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use countersign_schemas::{
    Snapshot,
    limits::live::{EXIT_GRACE, TIMEOUT},
};
use serde_json::Value;

use self::{from_client::Call, known::Known, refresh::ListState};
use super::{
    Era, LiveError, Server,
    link::{self, Event, Link, Purpose},
    protocol, spans,
};

/// How often deadlines and the gate are looked at while nothing else happens.
const TICK: Duration = Duration::from_secs(1);

/// Decides what a client may be handed, and is told what the server lists.
pub trait Gate {
    /// Judges the catalog as far as it is known. This is asked on every listing and every call, so it should be quick.
    fn judge(&mut self, seen: &Snapshot) -> Arc<Ruling>;

    /// The whole catalog is known, withheld items included. The same one may be reported again.
    fn listed(&mut self, catalog: &Snapshot, era: Era);

    /// Something that whoever reads the client's log should know.
    fn warn(&mut self, text: &str);

    /// Whether to pass every message at once and unchanged, even one that cannot be checked.
    fn only_observes(&self) -> bool {
        false
    }
}

/// What to withhold, and why. A model reads the reasons, so they must hold none of the server's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ruling {
    /// The reason, if the whole server is blocked.
    pub everything: Option<String>,
    /// The reasons by item key.
    pub items: BTreeMap<String, String>,
}

impl Ruling {
    fn against(&self, item: &str) -> Option<&str> {
        self.everything.as_ref().or_else(|| self.items.get(item)).map(String::as_str)
    }
}

/// Serves `server` to the client on `input` and `output`, one message a line, until either side ends.
///
/// It is an error if the server ends first. A local server's process group has ended when this returns.
pub fn relay(
    server: &Server,
    input: impl Read + Send + 'static,
    output: &mut dyn Write,
    gate: &mut dyn Gate,
) -> Result<(), LiveError> {
    let (sender, events) = mpsc::sync_channel(4);
    let link = Link::open(server, Purpose::Relay, sender.clone())?;
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Ok(Some(line)) = link::read_line(&mut input, usize::MAX) {
            if sender.send(Event::FromClient(line)).is_err() {
                return;
            }
        }
        let _ = sender.send(Event::ClientClosed);
    });
    let mut relay = Relay {
        server,
        link,
        output,
        enforces: !gate.only_observes(),
        gate,
        pending: HashMap::new(),
        held: Vec::new(),
        known: Known::default(),
        lists: Default::default(),
        progress: Progress::default(),
        meta: None,
        subscription: None,
        requests_sent: 0,
        ends_at: None,
    };
    relay.run(events)
}

/// What a request that the server has yet to answer was for. A list is named by its place in `LISTS`.
enum Pending {
    Handshake,
    Page {
        list: usize,
        cursor: Option<String>,
    },
    Subscription,
    Other,
    OwnHandshake {
        deadline: Instant,
    },
    OwnPage {
        list: usize,
    },
    /// One of the proxy's own whose reply is no longer needed.
    Abandoned,
}

#[derive(Default)]
struct Progress {
    /// The client has listed or called something, so the session is open and the rest may be asked for.
    wants_catalog: bool,
    has_asked_for_handshake: bool,
    /// Every list has been read, or has failed, at least once.
    has_settled: bool,
    has_news: bool,
}

struct Relay<'a> {
    server: &'a Server,
    link: Link,
    output: &'a mut dyn Write,
    gate: &'a mut dyn Gate,
    enforces: bool,
    pending: HashMap<String, Pending>,
    /// Calls that wait for a listing.
    held: Vec<Call>,
    known: Known,
    lists: [ListState; 4],
    progress: Progress,
    /// What a modern client says of itself in each request. The proxy's own requests say the same.
    meta: Option<Value>,
    /// The id and the chosen notifications of a modern client's `subscriptions/listen`.
    subscription: Option<(Value, Value)>,
    requests_sent: u64,
    /// Set once the client has gone.
    ends_at: Option<Instant>,
}

/// What becomes of one message.
enum Fate {
    Pass,
    Replace(Vec<u8>),
    Keep,
}

impl Relay<'_> {
    fn run(&mut self, events: mpsc::Receiver<Event>) -> Result<(), LiveError> {
        let mut next_tick = Instant::now() + TICK;
        let mut is_input_open = true;
        loop {
            match events.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                Ok(Event::FromClient(line)) => self.take_from_client(line),
                Ok(Event::FromServer(line)) => self.take_from_server(line),
                Ok(Event::Failed { id, error }) => self.take_failure(id.as_ref(), error),
                Ok(Event::NewSession) => self.lists.iter_mut().for_each(ListState::mark_changed),
                Ok(Event::ClientClosed) => self.ends_at = Some(Instant::now() + TIMEOUT),
                Ok(Event::Closed(_)) if !is_input_open => return Ok(()),
                Ok(Event::Closed(error)) => return Err(self.link.explain(error)),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
            let now = Instant::now();
            if now >= next_tick {
                next_tick = now + TICK;
                self.give_up_on_late_replies(now);
                self.announce_new_rulings();
            }
            self.advance();
            // A client may write its last request and close at once, and still read the replies.
            if self.ends_at.is_some() && is_input_open && !self.is_checking() {
                is_input_open = false;
                self.link.close_input();
                self.ends_at = Some(now + 5 * EXIT_GRACE);
            }
            let is_answered = || !self.pending.values().any(|pending| matches!(pending, Pending::Other));
            if self.ends_at.is_some_and(|end| now >= end) || (!is_input_open && is_answered()) {
                return Ok(());
            }
        }
    }

    fn is_checking(&self) -> bool {
        let is_check =
            |pending: &Pending| !matches!(pending, Pending::Other | Pending::Subscription | Pending::Abandoned);
        !self.held.is_empty() || self.pending.values().any(is_check)
    }

    fn tell_client(&mut self, mut message: Vec<u8>) {
        // Between JSON's tokens a line break means nothing, yet it would let one message be read as several.
        message.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
        message.push(b'\n');
        if self.output.write_all(&message).and_then(|()| self.output.flush()).is_err() {
            self.ends_at = Some(Instant::now());
        }
    }

    fn refuse(&mut self, id: &Value, code: i64, reason: &str) {
        let text = format!("countersign: {reason}");
        self.gate.warn(reason);
        self.tell_client(protocol::error_reply(id, code, &text));
    }

    /// What is left of a line, a single message or a batch, once `decide` has seen each message in it.
    fn sift(&mut self, line: Vec<u8>, decide: fn(&mut Self, &[u8]) -> Fate) -> Option<Vec<u8>> {
        if line.trim_ascii().is_empty() {
            return None;
        }
        let Some(batch) = spans::elements(&line) else {
            return match decide(self, &line) {
                Fate::Pass => Some(line),
                Fate::Replace(message) => Some(message),
                Fate::Keep => None,
            };
        };
        let mut left = Vec::new();
        for message in &batch {
            match decide(self, message) {
                Fate::Pass => left.push(message.to_vec()),
                Fate::Replace(message) => left.push(message),
                Fate::Keep => {}
            }
        }
        if left == batch { Some(line) } else { (!left.is_empty()).then(|| spans::join(b'[', &left, b']')) }
    }

    /// The fate of a message that cannot be checked.
    fn unchecked(&mut self, what: &str) -> Fate {
        if !self.enforces {
            return Fate::Pass;
        }
        self.gate.warn(&format!("dropped {what}"));
        Fate::Keep
    }
}
