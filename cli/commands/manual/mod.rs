//! Shell completions and man pages, made from the same definitions as `--help`.

use std::{fs, path::PathBuf};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    args::Cli,
    error::{Exit, Failure, Outcome},
    output::{self, Line},
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the completion script for a shell
    #[command(
        after_help = "Example:\n  countersign completions bash > ~/.local/share/bash-completion/completions/countersign"
    )]
    Completions { shell: Shell },

    /// Write a man page for each command into a folder
    #[command(after_help = "Example:\n  countersign man ~/.local/share/man/man1")]
    Man { folder: PathBuf },
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "countersign", &mut script);
                output::print_raw(&String::from_utf8_lossy(&script))?;
            }
            Self::Man { folder } => {
                let written =
                    fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
                written.map_err(|error| Failure::about(folder.display(), error))?;
                output::print(&Line::new().plain(format!("Wrote the man pages to {}", folder.display())).into())?;
            }
        }
        Ok(Exit::Pass)
    }
}
