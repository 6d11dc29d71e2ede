mod judge;
mod launch;

use std::{env, io, path::PathBuf};

use countersign_capture::live::{self, Server};
use countersign_schemas::limits::live::VANTAGE_WINDOW;

use super::{
    observer::{DEFAULT_AUTH_LABEL, Observer},
    options::{CredentialOptions, end_servers_on_signal},
};
use crate::{
    context::{self, Context},
    error::{Exit, Failure, Outcome},
    output,
};

/// Stand between a client and a server, and withhold whatever was not approved
///
/// A client starts this in place of the server; `countersign wrap` writes that into its config.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  countersign proxy notes -- npx -y notes-server@1.2.0
  countersign proxy notes https://notes.example/mcp --bearer-env NOTES_TOKEN")]
pub struct Args {
    /// The server's name, in the ledger and in the client's config
    name: String,

    /// A remote server's endpoint
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,

    /// A local server's program and its arguments
    #[arg(last = true, conflicts_with_all = ["bearer_env", "header_env"])]
    command: Vec<String>,

    /// Record what the agent is handed, and withhold nothing
    #[arg(long)]
    observe_only: bool,

    /// Look for the ledger and the server's entry from this folder [default: the working folder]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,

    /// A name for the agent's credentials, never the credentials [default: "authenticated", if any are sent]
    #[arg(long, value_name = "LABEL")]
    auth_label: Option<String>,

    // `wrap` notes with these three how the entry was written, so that it can be restored exactly.
    #[arg(long = "type", hide = true)]
    _type: Option<String>,
    #[arg(long = "url-key", hide = true)]
    _url_key: Option<String>,
    #[arg(long = "empty-args", hide = true)]
    _empty_args: bool,

    #[command(flatten)]
    credentials: CredentialOptions,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    let folder = context::working_dir()?.join(args.project.as_deref().unwrap_or("".as_ref()));
    let ledger = context.ledger_for(&folder).map_err(|failure| {
        failure.hint(format!("the proxy looked from {}; --project FOLDER names another place", folder.display()))
    })?;
    let home = context.home()?;
    let launches = launch::find(args, &ledger, &folder)?;
    if let Some(objection) = launch::objection(args, &launches, &ledger)? {
        output::notify(&objection);
        if !args.observe_only {
            return Ok(Exit::Blocked);
        }
    }
    let headers = args.credentials.headers()?;
    let server = match (&args.url, args.command.split_first()) {
        (Some(url), _) => Server::remote(url, &headers).map_err(Failure::new)?,
        (None, Some((program, arguments))) => {
            end_servers_on_signal()?;
            // The client has chosen this environment for the server. Only our own settings are no business of its.
            Server::local(
                program,
                arguments,
                env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("COUNTERSIGN_")),
            )
        }
        (None, None) => return Err(Failure::new("give a URL, or a command after `--`")),
    };
    let auth_label = args.auth_label.clone().or((!headers.is_empty()).then(|| DEFAULT_AUTH_LABEL.to_owned()));
    let observer = Observer { ledger: &ledger, home: &home, window: VANTAGE_WINDOW };
    let mut judge = judge::Judge::new(args, observer, launches, auth_label);
    live::relay(&server, io::stdin(), &mut io::stdout(), &mut judge)
        .map_err(|error| Failure::about(&args.name, error))?;
    Ok(Exit::Pass)
}
