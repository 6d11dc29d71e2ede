//! A local server's process group, which never outlives its use.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Condvar, Mutex},
};

use countersign_schemas::limits::live::EXIT_GRACE;

use super::{LiveError, Purpose, lock};
use crate::platform;

/// Every running server by process id, with the sign of its end.
static RUNNING: Mutex<BTreeMap<u32, Arc<Latch>>> = Mutex::new(BTreeMap::new());

/// Ends every local server that this process has started, for a program that is about to die of a signal.
///
/// Servers run in process groups of their own, which Ctrl-C does not reach. Afterwards, any thread that starts or
/// stops a server waits for ever, so the caller must exit.
pub fn end_local_servers() {
    let running = lock(&RUNNING);
    running.keys().for_each(|&id| platform::ask_group_to_end(id));
    for (&id, output_closed) in running.iter() {
        output_closed.wait();
        platform::kill_group(id);
    }
    std::mem::forget(running);
}

/// Something that happens once.
#[derive(Default)]
pub(super) struct Latch(Mutex<bool>, Condvar);

impl Latch {
    pub fn set(&self) {
        *lock(&self.0) = true;
        self.1.notify_all();
    }

    /// Waits until it has happened, but no longer than the grace that a server gets.
    pub fn wait(&self) {
        drop(self.1.wait_timeout_while(lock(&self.0), EXIT_GRACE, |happened| !*happened));
    }
}

pub(super) struct Process {
    pub child: Child,
    /// Stands for its exit, which cannot be awaited without freeing the group's id for another process.
    pub output_closed: Arc<Latch>,
    is_running: bool,
}

impl Process {
    pub fn start(
        program: &OsStr,
        arguments: &[OsString],
        environment: &BTreeMap<OsString, OsString>,
        purpose: Purpose,
    ) -> Result<Self, LiveError> {
        let mut command = Command::new(platform::find_program(program));
        command.args(arguments).env_clear().envs(environment).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(if purpose == Purpose::Relay { Stdio::inherit() } else { Stdio::piped() });
        platform::start_own_group(&mut command);
        // Held across the start, so that no signal finds a server that is not listed yet.
        let mut running = lock(&RUNNING);
        let child = command
            .spawn()
            .map_err(|cause| LiveError::Start { program: program.to_string_lossy().into_owned(), cause })?;
        let output_closed = Arc::<Latch>::default();
        running.insert(child.id(), Arc::clone(&output_closed));
        Ok(Self { child, output_closed, is_running: true })
    }

    /// Ends the whole group, and returns how the server itself ended.
    pub fn end(&mut self) -> Option<ExitStatus> {
        if std::mem::take(&mut self.is_running) {
            let id = self.child.id();
            platform::ask_group_to_end(id);
            self.output_closed.wait();
            let mut running = lock(&RUNNING);
            platform::kill_group(id);
            // It may have left its group.
            let _ = self.child.kill();
            running.remove(&id);
        }
        self.child.wait().ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
