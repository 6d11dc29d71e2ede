//! Limits of the ledger. Its files can come from anyone's pull request, so each is bounded before it is read.

use std::time::Duration;

use super::MIB;

/// The largest entry file, in bytes. An entry that changes signers or policy takes about 100 bytes per subject.
pub const ENTRY_BYTES: usize = 16 * MIB;

/// The largest stored snapshot or kept text, in bytes. Indentation and escapes make it larger than its source.
pub const STORED_BYTES: usize = 256 * MIB;

/// The largest key file, in bytes.
pub const KEY_BYTES: usize = 64 * 1024;

/// The longest name of a subject or a person, in bytes.
pub const NAME_BYTES: usize = 256;

/// The longest note, in bytes.
pub const NOTE_BYTES: usize = 64 * 1024;

/// How long a writer waits for other writers of the same ledger on this machine.
pub const WRITER_WAIT: Duration = Duration::from_secs(300);

/// How long a reader waits for the history index before it reads the entry files instead.
pub const INDEX_WAIT: Duration = Duration::from_secs(5);
