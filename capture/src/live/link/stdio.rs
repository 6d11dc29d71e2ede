//! One message a line, on a child process's standard input and output.

use std::{
    io::{self, BufReader, Read, Write},
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender, SyncSender},
    },
    thread,
};

use countersign_schemas::limits::live::{EXIT_GRACE, QUOTED_BYTES};

use super::{Event, LiveError, Purpose, process::Process, read_line};
use crate::secrets::Credentials;

const PIPE_BYTES: usize = 64 * 1024;

pub(in crate::live) struct Link {
    input: Option<Sender<Vec<u8>>>,
    process: Process,
    /// The end of its standard error, once that has closed.
    log: Option<Receiver<Vec<u8>>>,
    credentials: Credentials,
    purpose: Purpose,
}

impl Link {
    pub(super) fn new(
        mut process: Process,
        credentials: Credentials,
        purpose: Purpose,
        events: SyncSender<Event>,
    ) -> Self {
        let (input, lines) = mpsc::channel::<Vec<u8>>();
        if let Some(mut stdin) = process.child.stdin.take() {
            thread::spawn(move || lines.into_iter().try_for_each(|line| stdin.write_all(&line)));
        }
        if let Some(stdout) = process.child.stdout.take() {
            let output_closed = Arc::clone(&process.output_closed);
            thread::spawn(move || {
                let error = deliver_lines(stdout, purpose.message_limit(), &events);
                output_closed.set();
                let _ = events.send(Event::Closed(error));
            });
        }
        let log = process.child.stderr.take().map(|stderr| {
            let (sender, log) = mpsc::channel();
            thread::spawn(move || sender.send(tail(stderr)));
            log
        });
        Self { input: Some(input), process, log, credentials, purpose }
    }

    pub fn send(&self, mut message: Vec<u8>) {
        message.push(b'\n');
        // A server that has gone is reported by the thread that reads from it.
        let _ = self.input.as_ref().map(|input| input.send(message));
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Its exit code and the last lines of its log, to follow a sentence.
    pub fn last_words(&mut self) -> String {
        let code = self.process.end().and_then(|status| status.code());
        let mut words = code.map(|code| format!(" (exit code {code})")).unwrap_or_default();
        let log = self.log.take().and_then(|log| log.recv_timeout(EXIT_GRACE).ok()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        // Whole lines only: half a credential would not be recognised.
        let mut room = QUOTED_BYTES;
        let fits = |line: &&str| room.checked_sub(line.len() + 3).map(|left| room = left).is_some();
        let mut lines: Vec<_> =
            log.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take_while(fits).collect();
        lines.reverse();
        if !lines.is_empty() {
            words += &format!("; its last output: {}", self.credentials.quote(&lines.join(" | ")));
        }
        words
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close_input();
        // A server that did real work may have state to save.
        if self.purpose == Purpose::Relay {
            self.process.output_closed.wait();
        }
    }
}

fn deliver_lines(output: impl Read, limit: usize, events: &SyncSender<Event>) -> LiveError {
    let mut output = BufReader::with_capacity(PIPE_BYTES, output);
    while let Ok(Some(line)) = read_line(&mut output, limit) {
        if line.len() > limit {
            return LiveError::TooLarge;
        }
        if events.send(Event::FromServer(line)).is_err() {
            let _ = io::copy(&mut output, &mut io::sink());
        }
    }
    LiveError::Ended(String::new())
}

fn tail(mut log: impl Read) -> Vec<u8> {
    let (mut tail, mut buffer) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = log.read(&mut buffer) {
        tail.extend_from_slice(&buffer[..length]);
        tail.drain(..tail.len().saturating_sub(PIPE_BYTES));
    }
    tail
}
