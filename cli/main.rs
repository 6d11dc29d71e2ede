//! The `countersign` command.

mod approval;
mod args;
mod commands;
mod compare;
mod context;
mod error;
mod gate;
#[cfg(test)]
mod json_schemas;
mod output;
mod platform;
mod project;
mod render;
mod signing;
mod source;

use std::process::ExitCode;

use crate::{args::Cli, context::Context};

fn main() -> ExitCode {
    if let Some(answer) = commands::hook::shortcut() {
        return answer;
    }
    let cli = Cli::read();
    match cli.command.run(&Context::new(cli.format)) {
        Ok(exit) => exit.into(),
        Err(failure) => {
            output::notify(&failure.page());
            failure.exit.into()
        }
    }
}
