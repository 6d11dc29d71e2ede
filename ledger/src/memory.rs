//! What this machine has verified and must not forget when a checkout lacks it: the trust chain, and revocations.
//!
//! It is kept by ledger id, so every clone of a ledger on the machine shares it. It is no cache.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{BufRead as _, BufReader},
    path::{Path, PathBuf},
};

use countersign_schemas::{Digest, limits::ledger::INDEX_WAIT};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Home,
    entry::Entry,
    error::Result,
    files::{self, Access},
    home::name_digest,
    replay::{Chain, Revoked},
};

#[derive(Clone, Debug)]
pub(crate) struct Memory {
    dir: PathBuf,
}

impl Memory {
    pub(crate) fn of(home: &Home, ledger: Digest) -> Self {
        Self { dir: home.place("memory", ledger) }
    }

    /// The head's id stands alone on the file's first line, so that the gate need not read the rest.
    fn chain_path(&self) -> PathBuf {
        self.dir.join("trust.jsonl")
    }

    fn revocations_path(&self, subject: &str) -> PathBuf {
        self.dir.join("revoked").join(name_digest(subject).hex() + ".jsonl")
    }

    pub(crate) fn head(&self) -> Result<Option<Digest>> {
        let path = self.chain_path();
        let Some(file) = files::if_present(File::open(&path)).map_err(Error::io("read", &path))? else {
            return Ok(None);
        };
        let mut line = Vec::new();
        BufReader::with_capacity(128, file).read_until(b'\n', &mut line).map_err(Error::io("read", &path))?;
        serde_json::from_slice(&line).map(Some).map_err(|_| Error::DamagedHome(path))
    }

    /// The chain's entries in order; none if this machine has not followed it yet.
    pub(crate) fn chain(&self) -> Result<Vec<Entry>> {
        let path = self.chain_path();
        let Some(text) = read(&path)? else { return Ok(Vec::new()) };
        let mut lines = text.lines();
        let head: Option<Digest> = lines.next().and_then(|line| serde_json::from_str(line).ok());
        let entries: Vec<Entry> = parse(&path, lines)?;
        if head.is_none() || entries.last().map(|entry| entry.id) != head {
            return Err(Error::DamagedHome(path));
        }
        Ok(entries)
    }

    /// Moves the remembered head forward along `chain`, and never back or to another branch.
    pub(crate) fn extend(&self, chain: &Chain) -> Result<()> {
        let _lock = self.lock()?;
        match self.head()? {
            Some(head) if head == chain.trust.head || chain.position(&head).is_none() => Ok(()),
            _ => self.write_chain(chain),
        }
    }

    pub(crate) fn replace(&self, chain: &Chain) -> Result<()> {
        let _lock = self.lock()?;
        self.write_chain(chain)
    }

    fn write_chain(&self, chain: &Chain) -> Result<()> {
        let mut text = line(&chain.trust.head)?;
        for link in &chain.links {
            let mut entry = link.entry.clone();
            if !link.restricts() {
                // One line per subject, which replay would never look at.
                entry.body.parents.clear();
            }
            text += &line(&entry)?;
        }
        files::write_durably(&self.chain_path(), text.as_bytes(), Access::Owner)
    }

    pub(crate) fn revocations(&self, subject: &str) -> Result<Vec<Revoked>> {
        let path = self.revocations_path(subject);
        match read(&path)? {
            None => Ok(Vec::new()),
            Some(text) if text.is_empty() => Err(Error::DamagedHome(path)),
            Some(text) => parse(&path, text.lines()),
        }
    }

    /// The name digests of the subjects that have a remembered revocation.
    pub(crate) fn revoked_subjects(&self) -> Result<HashSet<Digest>> {
        let folder = self.dir.join("revoked");
        let mut subjects = HashSet::new();
        for file in files::if_present(fs::read_dir(&folder)).map_err(Error::io("list", &folder))?.into_iter().flatten()
        {
            let name = file.map_err(Error::io("list", &folder))?.file_name();
            subjects.extend(name.to_str().and_then(|name| Digest::from_hex(name.strip_suffix(".jsonl")?).ok()));
        }
        Ok(subjects)
    }

    pub(crate) fn add_revocations(&self, subject: &str, verified: &[Revoked]) -> Result<()> {
        let is_among = |known: &[Revoked], new: &Revoked| known.iter().any(|old| old.signed.entry == new.signed.entry);
        let known = if verified.is_empty() { Vec::new() } else { self.revocations(subject)? };
        if verified.iter().all(|new| is_among(&known, new)) {
            return Ok(());
        }
        let _lock = self.lock()?;
        let known = self.revocations(subject)?;
        let new = verified.iter().filter(|new| !is_among(&known, new));
        let text = known.iter().chain(new).map(line).collect::<Result<String>>()?;
        files::write_durably(&self.revocations_path(subject), text.as_bytes(), Access::Owner)
    }

    fn lock(&self) -> Result<Option<File>> {
        files::lock(&self.dir.join("lock"), INDEX_WAIT)
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    let bytes = files::if_present(fs::read(path)).map_err(Error::io("read", path))?;
    bytes.map(String::from_utf8).transpose().map_err(|_| Error::DamagedHome(path.to_owned()))
}

fn parse<'a, T: DeserializeOwned>(path: &Path, lines: impl Iterator<Item = &'a str>) -> Result<Vec<T>> {
    lines.map(serde_json::from_str).collect::<Result<_, _>>().map_err(|_| Error::DamagedHome(path.to_owned()))
}

fn line(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map(|json| json + "\n").map_err(|error| Error::Refused(error.to_string()))
}
