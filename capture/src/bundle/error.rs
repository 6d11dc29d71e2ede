use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use countersign_schemas::{SnapshotError, limits::bundle as limits};

/// Why a folder or an archive was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// A file or folder could not be read.
    #[error("cannot read {path:?}: {source}")]
    #[non_exhaustive]
    Unreadable {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The file is neither tar nor ZIP.
    #[error("not a folder, or a tar, gzip or ZIP archive")]
    NotAnArchive,
    /// The archive is cut short or fails its own checks.
    #[error("the archive is damaged or truncated: {0}")]
    Damaged(String),
    /// Programs that unpack the archive would not all get the same files.
    #[error("the archive is ambiguous, so an installer could unpack other files than were checked: {0}")]
    Ambiguous(String),
    /// There is nothing to approve.
    #[error("it holds no files")]
    Empty,
    /// A path is absolute or holds `..`.
    #[error("path traversal: {0:?} points outside the bundle")]
    Traversal(String),
    /// A path is too long, is not UTF-8, or means something else on another system.
    #[error("the path {0:?} {1}")]
    BadPath(String, &'static str),
    /// Two entries would unpack to one place.
    #[error("duplicate entry: {0:?} and {1:?} unpack to the same place")]
    Duplicate(String, String),
    /// A link ends outside the files that were read.
    #[error("escaping link: {0:?} leads to {1:?}, outside the bundle; put a copy of the file in its place")]
    EscapingLink(String, String),
    /// An entry is a device, pipe, socket, hard link or sparse file.
    #[error("{0:?} is not a plain file, folder or symbolic link")]
    Special(String),
    /// There are more than [`limits::ENTRIES`] entries.
    #[error("it holds more than {} entries", limits::ENTRIES)]
    TooManyEntries,
    /// The archive is larger than [`limits::ARCHIVE_BYTES`].
    #[error("the archive is larger than {} MiB", limits::ARCHIVE_BYTES >> 20)]
    ArchiveTooLarge,
    /// The headers of one tar entry are larger than [`limits::HEADER_BYTES`].
    #[error("the headers of an entry are larger than {} MiB", limits::HEADER_BYTES >> 20)]
    HeaderTooLarge,
    /// The folder holds more than [`limits::UNPACKED_BYTES`].
    #[error("its files hold more than {} MiB", limits::UNPACKED_BYTES >> 20)]
    FolderTooLarge,
    /// The archive unpacks to more than this many bytes, the limit for its size.
    #[error("decompression bomb: it unpacks to more than {} MiB, the limit for an archive of its size", .0 >> 20)]
    Bomb(u64),
    /// The items make no snapshot.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
}

impl BundleError {
    pub(crate) fn unreadable(path: &Path, source: io::Error) -> Self {
        Self::Unreadable { path: path.to_owned(), source }
    }

    pub(super) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(countersign_schemas::visible::escape(&cause.to_string()).into_owned())
    }
}
