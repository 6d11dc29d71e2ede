//! Reads tar archives, refusing whatever npm's, Python's and GNU's readers would take in different ways.

use std::{
    cell::Cell,
    io::{self, Read},
};

use countersign_schemas::limits::bundle::HEADER_BYTES;
use flate2::read::MultiGzDecoder;
use tar::{Archive, Entry, EntryType};

use super::{BundleError, collector::Collector};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

pub(super) fn is_tarball(start: &[u8]) -> bool {
    start.starts_with(GZIP_MAGIC) || start.get(257..262) == Some(b"ustar") && start[..257].contains(&0)
}

pub(super) fn collect(bytes: &[u8]) -> Result<Collector, BundleError> {
    let mut files = Collector::for_archive(bytes.len());
    let stream: Box<dyn Read> =
        if bytes.starts_with(GZIP_MAGIC) { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    // Headers and padding can be a bomb too, so the whole stream is metered.
    let mut stream = stream.take(files.budget() + 1);
    let allowance = Cell::new(HEADER_BYTES);
    let outcome = add_entries(&mut Archive::new(Metered(&mut stream, &allowance)), &allowance, &mut files);
    if allowance.get() == 0 {
        return Err(BundleError::HeaderTooLarge);
    }
    let outcome = outcome.and_then(|()| refuse_trailer(&mut stream));
    if stream.limit() == 0 {
        return Err(BundleError::Bomb(files.budget()));
    }
    outcome.map(|()| files)
}

/// A stream that ends when its allowance is spent. The tar reader holds each header in memory, whatever its size.
struct Metered<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(stream, allowance) = self;
        let room = buffer.len().min(allowance.get());
        stream.read(&mut buffer[..room]).inspect(|read| allowance.set(allowance.get() - read))
    }
}

fn add_entries(
    archive: &mut Archive<impl Read>,
    allowance: &Cell<usize>,
    files: &mut Collector,
) -> Result<(), BundleError> {
    for entry in archive.entries().map_err(BundleError::damaged)? {
        let mut entry = entry.map_err(BundleError::damaged)?;
        let raw_path = entry.path_bytes().into_owned();
        let entry_type = entry.header().entry_type();
        let path = files.admit(if entry_type == EntryType::XGlobalHeader { b"global header" } else { &raw_path })?;
        refuse_overrides(&mut entry, &raw_path, &path)?;
        match entry_type {
            EntryType::XGlobalHeader => {}
            EntryType::Regular if !raw_path.ends_with(b"/") => {
                let executable = entry.header().mode().map_err(BundleError::damaged)? & 0o111 != 0;
                allowance.set(usize::MAX);
                files.add_file(path, executable, entry, BundleError::damaged)?;
            }
            EntryType::Regular | EntryType::Directory | EntryType::Symlink if entry.size() != 0 => {
                return Err(BundleError::Ambiguous(format!("{path:?} is no file, yet has content")));
            }
            EntryType::Regular | EntryType::Directory => {}
            EntryType::Symlink => files.add_link(path, &entry.link_name_bytes().unwrap_or_default())?,
            _ => return Err(BundleError::Special(path)),
        }
        allowance.set(HEADER_BYTES);
    }
    Ok(())
}

/// Readers disagree on which of two names or sizes wins, and on whether a global header renames what follows.
fn refuse_overrides(entry: &mut Entry<impl Read>, raw_path: &[u8], path: &str) -> Result<(), BundleError> {
    let is_global = entry.header().entry_type() == EntryType::XGlobalHeader;
    let size = entry.header().entry_size().map_err(BundleError::damaged)?.to_string();
    let link = entry.link_name_bytes().unwrap_or_default().into_owned();
    for extension in entry.pax_extensions().map_err(BundleError::damaged)?.into_iter().flatten() {
        let extension = extension.map_err(BundleError::damaged)?;
        let (key, value) = (extension.key_bytes(), extension.value_bytes());
        let agrees = match key {
            b"path" => !is_global && value == raw_path,
            b"linkpath" => !is_global && value == link,
            b"size" => !is_global && value == size.as_bytes(),
            _ => !key.starts_with(b"GNU.sparse"),
        };
        if !agrees {
            let key = String::from_utf8_lossy(key);
            return Err(BundleError::Ambiguous(format!("an extended header overrides {key:?} of {path:?}")));
        }
    }
    Ok(())
}

/// Some readers go on after the end marker. Reading to the end also verifies gzip's checksum.
fn refuse_trailer(stream: &mut impl Read) -> Result<(), BundleError> {
    let mut block = [0; 8192];
    let mut padding = 0;
    loop {
        match stream.read(&mut block) {
            Ok(0) if padding == 0 => return Err(BundleError::damaged("it has no end marker")),
            Ok(0) => return Ok(()),
            Ok(read) if block[..read].iter().all(|&byte| byte == 0) => padding += read,
            Ok(_) => return Err(BundleError::Ambiguous("data follows its end marker".to_owned())),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(BundleError::damaged(error)),
        }
    }
}
