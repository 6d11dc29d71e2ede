//! Last rites before a signal ends the process.

use std::io;

/// Runs `cleanup` when the process is interrupted, told to end or hung up on, and then lets the signal take effect.
#[cfg(unix)]
pub fn before_fatal_signal(cleanup: fn()) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            cleanup();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Ctrl-C reaches every process on the console by itself.
#[cfg(not(unix))]
pub fn before_fatal_signal(_: fn()) -> io::Result<()> {
    Ok(())
}
