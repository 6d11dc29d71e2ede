//! Finds the approved packages in a lock file, and fetches the bytes that it pins for them.

use std::path::Path;

use countersign_capture::registry::{self, Ecosystem, Locked, NpmRegistry, Package, RegistryError};
use countersign_ledger::Ledger;

use super::known::KnownPackages;
use crate::error::{Exit, Failure};

/// A subject and the package that a lock file pins for it, or why that could not be fetched.
type Pinned = Result<(String, Package), Failure>;

/// Each package in the lock file that the ledger knows. Finding none is an error.
pub fn locked_packages(ledger: &Ledger, lock_file: &Path) -> Result<Vec<Pinned>, Failure> {
    let known = KnownPackages::read(ledger, Ecosystem::Npm)?;
    let lock_file = std::path::absolute(lock_file).map_err(|error| Failure::about(lock_file.display(), error))?;
    let registry = NpmRegistry::configured(folder_of(&lock_file)).map_err(Failure::new)?;
    let entries = read(&lock_file)?;
    let fetch = |(name, entry)| {
        let package = fetch(&registry, entry, &lock_file)?;
        Ok((known.decide(ledger, name, &package.snapshot)?.subject, package))
    };
    let found: Vec<_> = entries.iter().flat_map(|entry| known_names(&known, entry)).map(fetch).collect();
    if found.is_empty() { Err(nothing_known(&lock_file)) } else { Ok(found) }
}

pub fn read(lock_file: &Path) -> Result<Vec<Locked>, Failure> {
    registry::read_lock_file(lock_file).map_err(|error| Failure::about(lock_file.display(), error))
}

/// An entry answers to every known name under which code would import it.
pub fn known_names<'a>(known: &KnownPackages, entry: &'a Locked) -> impl Iterator<Item = (&'a str, &'a Locked)> {
    [&entry.name]
        .into_iter()
        .chain(&entry.aliases)
        .filter(|name| known.contains(name))
        .map(move |name| (&**name, entry))
}

pub fn fetch(registry: &NpmRegistry, entry: &Locked, lock_file: &Path) -> Result<Package, Failure> {
    registry.fetch_locked(entry, folder_of(lock_file)).map_err(|error| {
        let is_refusal = matches!(error, RegistryError::WrongDigest(_) | RegistryError::NotPinned);
        let failure = Failure::about(format!("{} in {}", entry.name, lock_file.display()), error);
        if !is_refusal {
            return failure;
        }
        let manager = if lock_file.ends_with("pnpm-lock.yaml") { "pnpm" } else { "npm" };
        let advice = format!(
            "find out who changed it; then remove the package, and add it with `countersign install -- {manager} add`"
        );
        failure.with_exit(Exit::Blocked).hint(advice)
    })
}

pub fn nothing_known(lock_file: &Path) -> Failure {
    Failure::about(lock_file.display(), "none of its packages is in the ledger, so there is nothing to check")
        .hint("approve one with `countersign approve NAME npm:PKG@VERSION`")
}

fn folder_of(lock_file: &Path) -> &Path {
    lock_file.parent().unwrap_or(Path::new("."))
}
