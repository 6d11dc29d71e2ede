//! What differs between Unix and Windows.

pub(crate) use system::*;

#[cfg(unix)]
mod system {
    use std::{
        fs::{DirBuilder, DirEntry, File, Metadata, OpenOptions},
        io,
        os::unix::fs::{DirBuilderExt as _, DirEntryExt as _, MetadataExt as _, OpenOptionsExt as _},
        path::Path,
        time::Duration,
    };

    /// The device and inode.
    pub(crate) fn identity(metadata: &Metadata) -> (u64, u64) {
        (metadata.dev(), metadata.ino())
    }

    /// The change time, which unlike the modification time cannot be set back.
    pub(crate) fn changed_at(metadata: &Metadata) -> Option<Duration> {
        Some(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
    }

    /// What a listing tells for free about whether a file was replaced.
    pub(crate) fn listed_version(entry: &DirEntry) -> u64 {
        entry.ino()
    }

    pub(crate) fn others_can_read(metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.mode() & 0o077 != 0
    }

    pub(crate) fn restrict_file(options: &mut OpenOptions) {
        options.mode(0o600);
    }

    pub(crate) fn restrict_folder(builder: &mut DirBuilder) {
        builder.mode(0o700);
    }

    pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }
}

/// Windows keeps a user's profile private by its access lists, and cannot open a folder to flush it.
#[cfg(not(unix))]
mod system {
    use std::{
        fs::{DirBuilder, DirEntry, Metadata, OpenOptions},
        io,
        path::Path,
        time::{Duration, UNIX_EPOCH},
    };

    pub(crate) fn identity(metadata: &Metadata) -> (u64, u64) {
        let created = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        (created.as_secs(), created.subsec_nanos().into())
    }

    pub(crate) fn changed_at(metadata: &Metadata) -> Option<Duration> {
        metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()
    }

    pub(crate) fn listed_version(entry: &DirEntry) -> u64 {
        entry.metadata().ok().as_ref().and_then(changed_at).map_or(0, |time| time.as_nanos() as u64)
    }

    pub(crate) fn others_can_read(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn restrict_file(_: &mut OpenOptions) {}

    pub(crate) fn restrict_folder(_: &mut DirBuilder) {}

    pub(crate) fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }
}
