//! What every command is given.

use serde::Serialize;

use crate::{
    error::Failure,
    output::{self, Format, Page},
};

pub struct Context {
    pub format: Format,
}

impl Context {
    pub fn new(format: Format) -> Self {
        Self { format }
    }

    /// Refuses a format other than text, JSON and `others`. Call it before any work that writes.
    pub fn allow_formats(&self, others: &[Format]) -> Result<(), Failure> {
        let allowed = || [Format::Text, Format::Json].into_iter().chain(others.iter().copied());
        if allowed().any(|format| format == self.format) {
            return Ok(());
        }
        let names: Vec<_> = allowed().map(|format| format.to_string()).collect();
        Err(Failure::new(format!("this command has no {} format", self.format))
            .hint(format!("use {}", names.join(", "))))
    }

    /// Prints a report as text or as JSON, whichever was asked for.
    pub fn report(&self, json: &impl Serialize, text: impl FnOnce() -> Page) -> Result<(), Failure> {
        self.allow_formats(&[])?;
        if self.format == Format::Json { output::print_json(json) } else { output::print(&text()) }
    }

    /// Shows something on the way to a report, such as the diff before an approval. JSON keeps stdout to itself.
    pub fn show(&self, page: &Page) -> Result<(), Failure> {
        if self.format == Format::Text {
            return output::print(page);
        }
        output::notify(page);
        Ok(())
    }
}
