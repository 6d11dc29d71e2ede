//! All that differs between operating systems.

use std::io;

/// Runs `tidy` when a signal is about to end the process, and then lets the signal do so.
#[cfg(unix)]
pub fn before_fatal_signal(tidy: fn()) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            tidy();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn before_fatal_signal(_tidy: fn()) -> io::Result<()> {
    Ok(())
}

/// Stops the process as Ctrl-Z does, where there is job control, and returns when it is resumed.
pub fn suspend() {
    #[cfg(unix)]
    let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTSTP);
}
