//! What a path or a link inside a bundle may be.

use std::collections::BTreeMap;

use countersign_schemas::limits::bundle::{LINK_HOPS, PATH_BYTES};
use unicode_normalization::UnicodeNormalization as _;

use super::BundleError;

/// `raw` with single slashes and no `.`; empty for the root itself.
pub(super) fn normalise(raw: &[u8]) -> Result<String, BundleError> {
    let path = portable(raw)?;
    if is_absolute(path) || path.split('/').any(|part| part == "..") {
        return Err(BundleError::Traversal(path.to_owned()));
    }
    Ok(parts(path).collect::<Vec<_>>().join("/"))
}

/// The text of a path or link target that means the same on every system.
pub(super) fn portable(raw: &[u8]) -> Result<&str, BundleError> {
    let shown = || String::from_utf8_lossy(&raw[..raw.len().min(PATH_BYTES)]).into_owned();
    let refuse = |why| Err(BundleError::BadPath(shown(), why));
    match str::from_utf8(raw) {
        _ if raw.len() > PATH_BYTES => refuse("is too long"),
        Err(_) => refuse("is not UTF-8"),
        Ok(path) if path.split(['/', '\\']).any(|part| part == "..") && path.contains('\\') => {
            Err(BundleError::Traversal(shown()))
        }
        Ok(path) if path.contains('\\') => refuse("holds a backslash, which separates folders on Windows"),
        Ok(path) if path.contains('\0') => refuse("holds a zero byte"),
        Ok(path) => Ok(path),
    }
}

/// One spelling for all the paths that macOS or Windows would take for the same file.
pub(super) fn folded(path: &str) -> String {
    path.split('/')
        .map(|part| part.trim_end_matches(['.', ' ']).nfd().collect::<String>().to_lowercase())
        .collect::<Vec<_>>()
        .join("/")
}

/// Where the link at `path` ends, or `None` if it leaves the root or never ends. `links` maps each link's folded
/// path to its target: `..` after another link climbs from that link's end, so the text alone does not tell.
pub(super) fn resolve(path: &str, links: &BTreeMap<String, &str>) -> Option<String> {
    let mut reached: Vec<&str> = Vec::new();
    let mut ahead: Vec<&str> = parts(path).rev().collect();
    let mut hops = 0;
    while let Some(part) = ahead.pop() {
        if part == ".." {
            reached.pop()?;
            continue;
        }
        reached.push(part);
        if let Some(target) = links.get(&folded(&reached.join("/"))) {
            hops += 1;
            if hops > LINK_HOPS || is_absolute(target) {
                return None;
            }
            reached.pop();
            ahead.extend(parts(target).rev());
        }
    }
    Some(reached.join("/"))
}

fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', ..])
}
