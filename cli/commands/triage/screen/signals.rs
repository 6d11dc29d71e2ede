//! What the screen needs of signals.

/// Runs `tidy` on a thread of its own before a hang-up, interrupt, quit or termination ends the process.
#[cfg(unix)]
pub fn before_fatal_signal(tidy: fn()) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            tidy();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

#[cfg(not(unix))]
pub fn before_fatal_signal(_tidy: fn()) -> std::io::Result<()> {
    Ok(())
}

/// Stops the process as Ctrl-Z would, and returns when the shell resumes it.
pub fn suspend() {
    #[cfg(unix)]
    let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTSTP);
}
