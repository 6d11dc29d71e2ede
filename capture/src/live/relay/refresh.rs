//! The proxy's own listings: of what the client has not asked for, and of what has changed since it did.

use std::{collections::BTreeSet, time::Instant};

use countersign_schemas::{
    Snapshot, Surface,
    limits::live::{LIST_ATTEMPTS, TIMEOUT},
};
use serde_json::{Map, Value, json};

use super::{Pending, Relay, Ruling};
use crate::live::{
    Era, LiveError,
    protocol::{self, DISCOVER, LISTS, List},
    walk::Walk,
};

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Default)]
pub(super) enum Reading {
    #[default]
    Never,
    Due,
    Running {
        walk: Walk,
        deadline: Instant,
    },
    Done,
    Failed,
}

#[derive(Default)]
pub(super) struct ListState {
    pub reading: Reading,
    /// The pages that the client has fetched so far.
    pub client_walk: Option<Walk>,
    /// The items that were missing from the client's last listing, or that it was last told to list again for.
    pub handed: Option<BTreeSet<String>>,
    changed_while_running: bool,
    /// Own walks since the client last did anything, which bounds a server that answers each with `list_changed`.
    walks: usize,
}

impl ListState {
    pub fn mark_changed(&mut self) {
        match self.reading {
            Reading::Running { .. } => self.changed_while_running = true,
            Reading::Done | Reading::Failed => self.reading = Reading::Due,
            Reading::Never | Reading::Due => {}
        }
    }

    pub fn read_again(&mut self) {
        if !matches!(self.reading, Reading::Running { .. }) {
            self.reading = Reading::Due;
        }
    }

    fn is_settled(&self) -> bool {
        !matches!(self.reading, Reading::Due | Reading::Running { .. })
    }
}

impl Ruling {
    pub(super) fn withheld_from(&self, list: List, seen: &Snapshot) -> BTreeSet<String> {
        let items = seen.keys().filter(|key| Surface::of_item(key) == Some(list.surface));
        items.filter(|key| self.against(key).is_some()).map(str::to_owned).collect()
    }
}

impl Relay<'_> {
    /// The client has listed or called something, which is worth another look at whatever is stale.
    pub(super) fn note_client_interest(&mut self) {
        self.progress.wants_catalog = true;
        self.lists.iter_mut().for_each(|state| state.walks = 0);
    }

    /// Asks for what is missing, reports a whole catalog, and settles the calls that no longer need to wait.
    pub(super) fn advance(&mut self) {
        if !self.progress.wants_catalog || self.awaits_handshake() {
            return;
        }
        for (index, list) in LISTS.into_iter().enumerate() {
            let is_needed = self.held.iter().any(|call| call.lists.contains(&index));
            let state = &mut self.lists[index];
            let is_due = match state.reading {
                Reading::Never => list.is_wanted(self.known.handshake()),
                Reading::Due => is_needed || state.walks < LIST_ATTEMPTS,
                _ => false,
            };
            if is_due {
                state.walks += 1;
                state.reading = Reading::Running { walk: Walk::new(list), deadline: Instant::now() + TIMEOUT };
                self.ask(list.method, Map::new(), Pending::OwnPage { list: index });
            }
        }
        self.progress.has_settled |= !self.lists.iter().any(|state| matches!(state.reading, Reading::Running { .. }));
        if self.lists.iter().all(ListState::is_settled) && std::mem::take(&mut self.progress.has_news) {
            self.report();
        }
        // The first call waits for the whole catalog, since a revocation names the fingerprint of the whole.
        for call in std::mem::take(&mut self.held) {
            if self.progress.has_settled && call.lists.iter().all(|&list| self.lists[list].is_settled()) {
                self.settle(call);
            } else {
                self.held.push(call);
            }
        }
    }

    /// A modern client need not ask for the handshake, so the proxy may have to.
    fn awaits_handshake(&mut self) -> bool {
        if !self.known.handshake().is_null() {
            return false;
        }
        if self.pending.values().any(|pending| matches!(pending, Pending::Handshake | Pending::OwnHandshake { .. })) {
            return true;
        }
        let asks = self.meta.is_some() && !std::mem::replace(&mut self.progress.has_asked_for_handshake, true);
        if asks {
            self.ask(DISCOVER, Map::new(), Pending::OwnHandshake { deadline: Instant::now() + TIMEOUT });
        }
        asks
    }

    fn ask(&mut self, method: &str, params: Map<String, Value>, purpose: Pending) {
        self.requests_sent += 1;
        let id = Value::from(format!("{}-{}", std::process::id(), self.requests_sent));
        self.pending.insert(protocol::id_key(&id), purpose);
        self.link.send(protocol::request(&id, method, params, self.meta.as_ref()), Vec::new());
    }

    pub(super) fn take_own_page(&mut self, index: usize, mut outcome: Result<Value, LiveError>, bytes: usize) {
        let (list, state) = (LISTS[index], &mut self.lists[index]);
        let Reading::Running { walk, .. } = &mut state.reading else { return };
        if let Ok(result) = &mut outcome {
            self.known.take_server(result);
        }
        let added = walk.add(outcome, bytes, list.is_advertised(self.known.handshake()));
        if matches!(added, Ok(false)) {
            let parameters = walk.parameters();
            return self.ask(list.method, parameters, Pending::OwnPage { list: index });
        }
        let pages = std::mem::take(&mut walk.pages);
        let reads_again = state.changed_while_running && state.walks < LIST_ATTEMPTS;
        let stays_stale = state.changed_while_running && !reads_again;
        match added.and_then(|_| self.known.assemble(Some((index, &pages)))) {
            _ if reads_again => self.finish_reading(index, Reading::Due, Some(Vec::new())),
            Ok(_) if stays_stale && pages.len() > 1 => self.fail_reading(index, &LiveError::Unsettled(list.method)),
            Ok(_) => self.finish_reading(index, Reading::Done, Some(pages)),
            Err(error) => self.fail_reading(index, &error),
        }
    }

    fn fail_reading(&mut self, list: usize, error: &LiveError) {
        self.gate.warn(&format!("could not check {}: {error}", LISTS[list].surface));
        self.finish_reading(list, Reading::Failed, None);
    }

    pub(super) fn finish_reading(&mut self, index: usize, reading: Reading, pages: Option<Vec<Value>>) {
        let own_walk =
            self.pending.values_mut().filter(|pending| matches!(pending, Pending::OwnPage { list } if *list == index));
        own_walk.for_each(|pending| *pending = Pending::Abandoned);
        (self.lists[index].reading, self.lists[index].changed_while_running) = (reading, false);
        self.known.set_list(index, pages);
        self.progress.has_news = true;
    }

    /// A partial listing is never an observation.
    fn report(&mut self) {
        let has_failed = self.lists.iter().any(|state| matches!(state.reading, Reading::Failed));
        let Some(catalog) = self.known.snapshot().ok().filter(|known| !has_failed && known.not_included().is_empty())
        else {
            return;
        };
        match self.server.refuse_echo(catalog) {
            Ok(()) => self.gate.listed(catalog, if self.meta.is_some() { Era::Modern } else { Era::Legacy }),
            Err(error) => self.gate.warn(&error.to_string()),
        }
    }

    pub(super) fn give_up_on_late_replies(&mut self, now: Instant) {
        for list in 0..LISTS.len() {
            if matches!(self.lists[list].reading, Reading::Running { deadline, .. } if deadline <= now) {
                self.fail_reading(list, &LiveError::TimedOut(TIMEOUT));
            }
        }
        let late = self
            .pending
            .values_mut()
            .filter(|pending| matches!(pending, Pending::OwnHandshake { deadline } if *deadline <= now));
        late.for_each(|pending| *pending = Pending::Abandoned);
    }

    /// Tells a client that expects such news to list again when an approval or a revocation changes what it would get.
    pub(super) fn announce_new_rulings(&mut self) {
        for (index, list) in LISTS.into_iter().enumerate() {
            let mut notification = json!({"jsonrpc": "2.0", "method": list.changed_notification()});
            let is_expected = match &self.subscription {
                Some((id, chosen)) => {
                    notification["params"] = json!({"_meta": {SUBSCRIPTION_KEY: id}});
                    chosen[format!("{}ListChanged", list.capability)] == true
                }
                None => {
                    self.meta.is_none()
                        && self.known.handshake()["capabilities"][list.capability]["listChanged"] == true
                }
            };
            let state = &mut self.lists[index];
            if !is_expected || state.handed.is_none() || !matches!(state.reading, Reading::Done) {
                continue;
            }
            let Ok(known) = self.known.snapshot() else { return };
            let withheld = Some(self.gate.judge(known).withheld_from(list, known));
            if withheld != state.handed {
                state.handed = withheld;
                self.tell_client(notification.to_string().into_bytes());
            }
        }
    }
}
