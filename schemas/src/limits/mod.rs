//! Every limit of size, depth, count and time. Input past a limit is refused, never cut short.

pub mod bundle;
pub mod classify;
pub mod launch;
pub mod ledger;
pub mod live;
pub mod reach;
pub mod watch;

const MIB: usize = 1024 * 1024;

/// The largest file, standard input or server listing that is read, in bytes.
pub const INPUT_BYTES: usize = 64 * MIB;

/// How deeply arrays and objects may nest in any JSON input.
pub const JSON_DEPTH: usize = 100;
