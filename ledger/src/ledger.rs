//! Finding, creating, pinning and opening a ledger, and the questions that the gate asks of it.

use std::{
    fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use chrono::{DateTime, SubsecRound as _, Utc};
use countersign_schemas::{Digest, Snapshot, limits::ledger::WRITER_WAIT};

use crate::{
    Error, Home, Member, Pin, Policy, PublicKey, Role, Signer, State, Statement, SubjectState, Trust, append,
    cache::View,
    entry::{Author, Body, Entry, FORMAT, Parents, Reading},
    error::Result,
    files::{self, Access},
    home::name_digest,
    memory::Memory,
    replay::{Broken, Chain},
    statement::Category,
    store::{self, Folder, Store},
};

/// A pinned ledger. Each method answers for the folder as it is at that moment, so one value can be kept for long.
pub struct Ledger {
    pub(crate) store: Store,
    pub(crate) pin: Pin,
    pub(crate) memory: Memory,
    pub(crate) last_view: Mutex<Option<Arc<View>>>,
    home: Home,
    location: Digest,
}

impl Ledger {
    /// The name of a ledger's folder.
    pub const FOLDER: &'static str = ".countersign";

    /// The nearest ledger folder in `start` or above it.
    pub fn find(start: &Path) -> Option<PathBuf> {
        start.ancestors().map(|dir| dir.join(Self::FOLDER)).find(|dir| dir.symlink_metadata().is_ok())
    }

    /// Opens the ledger in `dir` under `root`, or else under the pin that `home` holds for that place.
    /// Entries are verified by the methods that read them.
    pub fn open(dir: &Path, home: &Home, root: Option<Pin>) -> Result<Self> {
        let store = existing(dir)?;
        let location = location(dir)?;
        let pin = match root {
            Some(pin) => pin,
            None => home.pin(location)?.ok_or_else(|| not_pinned(&store))?.into(),
        };
        Ok(Self::new(store, home, location, pin))
    }

    /// Creates a ledger in `dir` and pins it. `signer` becomes `person`'s admin key, and `sensor` their sensor key.
    pub fn init(
        dir: &Path,
        home: &Home,
        person: &str,
        signer: &dyn Signer,
        sensor: Option<PublicKey>,
        now: DateTime<Utc>,
    ) -> Result<Self> {
        let key = signer.public_key();
        let keys = [(key, Role::Admin)].into_iter().chain(sensor.map(|sensor| (sensor, Role::Sensor)));
        let mut statements: Vec<_> =
            keys.map(|(key, role)| Statement::Signer(Member::new(person, key, role))).collect();
        statements.push(Statement::Policy(Policy::default()));
        statements.iter().try_for_each(append::check_input)?;
        let store = Store { dir: dir.to_owned() };
        let vacant = || match existing(dir) {
            Err(Error::NoLedger(_)) => Ok(()),
            other => other.and(Err(Error::Exists(dir.to_owned()))),
        };
        vacant()?;
        let body = Body {
            format: FORMAT,
            ledger: None,
            nonce: Some(hex::encode(files::random::<16>()?)),
            signer: Author { person: person.to_owned(), key },
            time: now.trunc_subsecs(3),
            statements,
            trust: None,
            parents: Parents::new(),
        };
        let (entry, text) = body.seal(signer)?;
        Trust::found(&entry).map_err(Error::Refused)?;

        files::create_folder(dir, Access::Shared)?;
        let ledger = Self::new(store, home, location(dir)?, entry.id.into());
        let _lock = ledger.lock_for_writing()?;
        vacant()?;
        // The log folder appears last and whole, so an interrupted run leaves no ledger and can be repeated.
        let ignore = dir.join(".gitignore");
        if ignore.symlink_metadata().is_err() {
            files::write_durably(&ignore, format!("{}*\n", files::TEMPORARY_PREFIX).as_bytes(), Access::Shared)?;
        }
        home.set_pin(ledger.location, entry.id, dir)?;
        files::create_folder_with(&ledger.store.folder(Folder::Log), &store::file_name(entry.id), text.as_bytes())?;
        Ok(ledger)
    }

    /// Pins the ledger in `dir`, if it is the one that `pin` names. A pin with an entry also makes this machine
    /// forget the trust chain that it has followed, and follow the one in the folder through that entry.
    pub fn pin(dir: &Path, home: &Home, pin: Pin) -> Result<Self> {
        let ledger = Self::new(existing(dir)?, home, location(dir)?, pin);
        if pin.entry.is_some() {
            let ids: Vec<Digest> = ledger.store.list(Folder::Log)?.iter().map(|file| file.id).collect();
            ledger.memory.replace(&ledger.follow(Vec::new(), ledger.store.read_entries(Folder::Log, &ids)?)?)?;
        }
        let ledger = Self { pin: pin.ledger.into(), ..ledger };
        ledger.view()?;
        home.set_pin(ledger.location, pin.ledger, dir)?;
        Ok(ledger)
    }

    fn new(store: Store, home: &Home, location: Digest, pin: Pin) -> Self {
        Self {
            store,
            pin,
            memory: Memory::of(home, pin.ledger),
            last_view: Mutex::default(),
            home: home.clone(),
            location,
        }
    }

    /// The ledger's id, which is that of its first entry.
    pub fn id(&self) -> Digest {
        self.pin.ledger
    }

    /// The ledger's folder.
    pub fn dir(&self) -> &Path {
        &self.store.dir
    }

    /// One subject's state and the policy. While the log is unchanged this reads a few small files, at any size.
    pub fn subject(&self, name: &str) -> Result<SubjectState> {
        match self.cached_subject(name)? {
            Some(state) => Ok(state),
            None => self.subject_in(&*self.view()?, name),
        }
    }

    /// The sorted names of the subjects that someone has decided on, whether or not anything is approved now.
    pub fn subjects(&self) -> Result<Vec<String>> {
        match self.cached_subject_names()? {
            Some(names) => Ok(names),
            None => Ok(self.view()?.subjects().to_vec()),
        }
    }

    /// The signers, the policy, and the changes to them that wait for a quorum.
    pub fn trust(&self) -> Result<Trust> {
        Ok(self.view()?.chain.trust.clone())
    }

    /// The state of every subject.
    pub fn state(&self) -> Result<State> {
        let view = self.view()?;
        let subjects = store::map_all(view.subjects(), |name| self.subject_in(&view, name));
        let mut subjects = subjects.into_iter().collect::<Result<Vec<_>>>()?;
        subjects.retain(|subject| !subject.lines.is_empty());
        Ok(State { trust: view.chain.trust.clone(), subjects })
    }

    /// A stored snapshot with its kept texts, checked against its fingerprint.
    pub fn snapshot(&self, fingerprint: Digest) -> Result<Snapshot> {
        self.store.read_snapshot(fingerprint)
    }

    pub(crate) fn cache_dir(&self) -> PathBuf {
        self.home.place("cache", name_digest([*self.location.as_bytes(), *self.id().as_bytes()].concat()))
    }

    /// Makes writers on this machine take turns. Without it they would still be safe, as two branches are.
    pub(crate) fn lock_for_writing(&self) -> Result<Option<File>> {
        files::lock(&self.home.place("locks", self.location), WRITER_WAIT)
    }

    pub(crate) fn wrong_ledger(&self) -> Error {
        Error::WrongLedger { dir: self.store.dir.clone(), pinned: self.id() }
    }

    /// A pin that names an entry outranks a remembered chain that does not pass through it.
    pub(crate) fn unless_overruled(&self, remembered: Vec<Entry>) -> Vec<Entry> {
        let agrees = self.pin.entry.is_none_or(|pinned| remembered.iter().any(|entry| entry.id == pinned));
        if agrees { remembered } else { Vec::new() }
    }

    /// The chain through the `remembered` entries and on through `readings` of the log folder.
    pub(crate) fn follow(&self, remembered: Vec<Entry>, readings: Vec<Reading>) -> Result<Chain> {
        let anchor = remembered.last().map(|entry| entry.id).or(self.pin.entry);
        let mut unreadable = Vec::new();
        let mut entries = remembered;
        for reading in readings.into_iter().filter(|reading| reading.ledger == self.id()) {
            if let (Some(key), Err(cause)) = (reading.signed_by, &reading.body) {
                unreadable.push((reading.id, key, cause.clone()));
            }
            entries.extend(reading.into_entry(self.id()).filter(|entry| entry.body.category() == Category::Trust));
        }
        let unknown_format = |(id, _, cause)| Error::UnknownFormat { path: self.store.path(Folder::Log, id), cause };
        if let Some(first) = unreadable.iter().find(|(id, ..)| *id == self.id()) {
            return Err(unknown_format(first.clone()));
        }
        let chain = Chain::follow(self.id(), entries, anchor).map_err(|broken| self.explain(broken))?;
        // It might be a revocation, which outlives its key, so it cannot be skipped as a stranger's entry is.
        match unreadable.into_iter().find(|(_, key, _)| chain.approvers_ever().any(|approver| approver == key)) {
            Some(unread) => Err(unknown_format(unread)),
            None => Ok(chain),
        }
    }

    pub(crate) fn explain(&self, broken: Broken) -> Error {
        match broken {
            Broken::NoFirstEntry => self.wrong_ledger(),
            Broken::Forked(branches) => Error::Forked { ledger: self.id(), branches },
            Broken::AnchorNotReached(entry) => Error::MissingAnchor(entry),
        }
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger").field("dir", &self.store.dir).field("pin", &self.pin).finish_non_exhaustive()
    }
}

/// Git drops a folder with its last file, so snapshots without a log are an emptied ledger and not a missing one.
fn existing(dir: &Path) -> Result<Store> {
    let store = Store { dir: dir.to_owned() };
    if store.stamp(Folder::Log)?.is_none() && store.stamp(Folder::Snapshots)?.is_none() {
        return Err(Error::NoLedger(store.dir));
    }
    Ok(store)
}

/// Names the place. A link in the last step is not followed, or it could borrow another ledger's pin.
fn location(dir: &Path) -> Result<Digest> {
    let resolved = match dir.file_name() {
        Some(name) => fs::canonicalize(files::parent(dir)).map(|parent| parent.join(name)),
        None => fs::canonicalize(dir),
    };
    Ok(name_digest(resolved.map_err(Error::io("find", dir))?.as_os_str().as_encoded_bytes()))
}

fn not_pinned(store: &Store) -> Error {
    let listing = store.list(Folder::Log).unwrap_or_default();
    let claimed =
        listing.iter().find_map(|file| store.read_entry(Folder::Log, file.id).ok()).map(|reading| reading.ledger);
    Error::NotPinned { dir: store.dir.clone(), claimed }
}
