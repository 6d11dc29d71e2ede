//! Exit codes, and the form in which every error reaches the user.

use std::{fmt::Display, process::ExitCode};

use crate::output::{Line, Page, Style};

/// What a command returns.
pub type Outcome = Result<Exit, Failure>;

/// The published exit codes. When several results meet, the highest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Pass = 0,
    Blocked = 1,
    CouldNotCheck = 2,
    Untrusted = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// A typed error at the edge of the program: its exit code, its cause in words, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
    pub hints: Vec<String>,
}

impl Failure {
    /// Bad usage, bad input or anything else that stopped the work: exit 2.
    pub fn new(cause: impl Display) -> Self {
        Self { exit: Exit::CouldNotCheck, message: cause.to_string(), hints: Vec::new() }
    }

    /// The same, said of a file, a server or a subject.
    pub fn about(place: impl Display, cause: impl Display) -> Self {
        Self::new(format_args!("{place}: {cause}"))
    }

    pub fn with_exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    /// Adds advice. It is never wrapped, so a command in it can be copied.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.push(Line::new().styled(Style::Bad, "error: ").plain(&self.message).unwrapped());
        for hint in &self.hints {
            page.push(Line::new().styled(Style::Strong, "hint: ").plain(hint).unwrapped());
        }
        page
    }
}

impl From<countersign_ledger::Error> for Failure {
    fn from(error: countersign_ledger::Error) -> Self {
        Self::new(&error).with_exit(if error.is_untrusted() { Exit::Untrusted } else { Exit::CouldNotCheck })
    }
}
