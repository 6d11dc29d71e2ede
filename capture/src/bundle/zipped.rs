//! Reads ZIP archives, refusing those whose directory and entries tell different stories.

use std::io::{Cursor, Read as _};

use countersign_schemas::limits::bundle::{ENTRIES, PATH_BYTES};
use zip::ZipArchive;

use super::{BundleError, collector::Collector};

const SIGNATURE_START: &[u8] = b"MCPB_SIG_V1";
const SIGNATURE_END: &[u8] = b"MCPB_SIG_END";
const FILE_TYPE_BITS: u32 = 0o170_000;
const SMALLEST_DIRECTORY_ENTRY: usize = 46;

pub(super) fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub(super) fn collect(bytes: &[u8]) -> Result<Collector, BundleError> {
    if declares_too_many_entries(bytes) {
        return Err(BundleError::TooManyEntries);
    }
    let mut files = Collector::for_archive(bytes.len());
    let mut archive = ZipArchive::new(Cursor::new(without_signature(bytes))).map_err(BundleError::damaged)?;
    if archive.offset() != 0 {
        return Err(BundleError::Ambiguous("other data comes before its first entry".to_owned()));
    }
    if archive.has_duplicate_names() {
        return Err(BundleError::Ambiguous("it has a duplicate entry".to_owned()));
    }
    if archive.has_overlapping_entries().map_err(BundleError::damaged)? {
        return Err(BundleError::Ambiguous("its entries overlap, as in a decompression bomb".to_owned()));
    }
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(BundleError::damaged)?;
        let path = files.admit(entry.name_raw())?;
        let mode = entry.unix_mode().unwrap_or(0);
        match mode & FILE_TYPE_BITS {
            _ if entry.name_raw().ends_with(b"/") => {}
            0 | 0o100_000 => files.add_file(path, mode & 0o111 != 0, entry, BundleError::damaged)?,
            0o120_000 => {
                let mut target = Vec::new();
                (&mut entry).take(PATH_BYTES as u64 + 1).read_to_end(&mut target).map_err(BundleError::damaged)?;
                files.add_link(path, &target)?;
            }
            _ => return Err(BundleError::Special(path)),
        }
    }
    match archive.validate_header_consistency() {
        Ok(()) => Ok(files),
        Err(error) => {
            Err(BundleError::Ambiguous(countersign_schemas::visible::escape(&error.to_string()).into_owned()))
        }
    }
}

/// The ZIP reader loads the whole directory first. Only a ZIP64 end record can declare more than 65,535 entries.
fn declares_too_many_entries(bytes: &[u8]) -> bool {
    let declared = |start: usize| Some(u64::from_le_bytes(*bytes.get(start + 32..)?.first_chunk()?));
    // Compressed data holds the record's signature by chance, but hardly with a count that the archive has room for.
    let too_many = ENTRIES as u64 + 1..=(bytes.len() / SMALLEST_DIRECTORY_ENTRY) as u64;
    memchr::memmem::find_iter(bytes, b"PK\x06\x06").filter_map(declared).any(|count| too_many.contains(&count))
}

/// A signed `.mcpb` is the ZIP, then a marker, a length, the signature and another marker.
fn without_signature(bytes: &[u8]) -> &[u8] {
    let unsigned = || {
        let signed = bytes.strip_suffix(SIGNATURE_END)?;
        let start = signed.windows(SIGNATURE_START.len()).rposition(|window| window == SIGNATURE_START)?;
        let (length, signature) = signed[start + SIGNATURE_START.len()..].split_first_chunk()?;
        // A second directory hidden in the signature would be the one that other readers find.
        let hides_directory = signature.windows(4).any(|window| window == b"PK\x05\x06");
        (u32::from_le_bytes(*length) as usize == signature.len() && !hides_directory).then_some(&bytes[..start])
    };
    unsigned().unwrap_or(bytes)
}
