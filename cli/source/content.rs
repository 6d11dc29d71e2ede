//! Tells what kind of thing a file holds, and reads it as that.

use std::{fs::File, io::Read, path::Path};

use countersign_capture::{bundle, catalog, input, manifest};
use countersign_schemas::{Kind, Snapshot, json};

use crate::error::Failure;

const ARCHIVE_HEADER_BYTES: u64 = 512;

pub fn starts_as_archive(path: &Path) -> bool {
    let mut header = Vec::new();
    File::open(path).and_then(|file| file.take(ARCHIVE_HEADER_BYTES).read_to_end(&mut header)).is_ok()
        && bundle::is_archive(&header)
}

pub fn read(bytes: Vec<u8>, label: &str, _subject: Option<&str>, kind: Option<Kind>) -> Result<Snapshot, Failure> {
    if bundle::is_archive(&bytes) {
        return bundle::read_archive(&bytes).map_err(|error| Failure::about(label, error));
    }
    let text = input::into_text(bytes).map_err(|error| Failure::about(label, error))?;
    let read_manifest = |value| manifest::read(value).map_err(|error| Failure::about(label, error));
    if kind == Some(Kind::Manifest) {
        return read_manifest(&json::parse(&text).map_err(|error| Failure::about(label, error))?);
    }
    // Catalogs are the large and frequent case, so they are tried first and parsed once.
    let as_catalog = catalog::read(&text);
    let may_be_other = match &as_catalog {
        Ok(snapshot) => catalog::has_unknown_fields(snapshot),
        Err(_) => true,
    };
    if kind.is_none()
        && may_be_other
        && let Ok(value) = json::parse(&text)
        && manifest::is_manifest(&value)
    {
        return manifest::read(&value).map_err(|error| Failure::about(label, error));
    }
    as_catalog.map_err(|error| Failure::about(label, error))
}
