//! A walk reaches many hosts, so each credential names the one artifact that it is for.

use clap::{Args as _, FromArgMatches as _};

use crate::{commands::live::LiveOptions, error::Failure};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "URLs")]
pub struct Credentials {
    /// Send this variable's value as a bearer token, to this artifact's URL alone (repeatable)
    #[arg(long, value_name = "NAME=VARIABLE")]
    bearer_env: Vec<String>,

    /// Send this variable's value in this header, to this artifact's URL alone (repeatable)
    #[arg(long, value_name = "NAME=HEADER=VARIABLE")]
    header_env: Vec<String>,

    /// Give up on a URL after this long [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
}

impl Credentials {
    fn settings(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let bearers = self.bearer_env.iter().map(|setting| ("--bearer-env", setting));
        bearers.chain(self.header_env.iter().map(|setting| ("--header-env", setting)))
    }

    fn timeout_word(&self) -> Option<String> {
        self.timeout.as_ref().map(|seconds| format!("--timeout={seconds}"))
    }

    /// The words that give these options again.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.settings().map(|(option, setting)| format!("{option}={setting}")).chain(self.timeout_word())
    }

    /// How to reach each of `names`, in order.
    pub fn for_each(&self, names: &[&str]) -> Result<Vec<LiveOptions>, Failure> {
        let mut words = vec![Vec::from_iter(self.timeout_word()); names.len()];
        for (option, setting) in self.settings() {
            let split = |(index, name)| Some((index, setting.strip_prefix(name)?.strip_prefix('=')?));
            // What was typed may be the secret itself, so it is not repeated.
            let (index, rest) = names
                .iter()
                .enumerate()
                .map(|(index, name)| (index, *name))
                .filter_map(split)
                .min_by_key(|(_, rest)| rest.len())
                .ok_or_else(|| {
                    Failure::new(format!("{option} must start with a watched artifact's name and `=`"))
                        .hint(format!("these are watched: {}", names.join(", ")))
                })?;
            words[index].push(format!("{option}={rest}"));
        }
        words.into_iter().map(parse).collect()
    }
}

fn parse(words: Vec<String>) -> Result<LiveOptions, Failure> {
    let parser = LiveOptions::augment_args(clap::Command::new("walk").no_binary_name(true).args_override_self(true));
    let options = parser.try_get_matches_from(words).and_then(|matches| LiveOptions::from_arg_matches(&matches));
    let options = options.map_err(|_| Failure::new("--timeout takes a number of seconds above zero"))?;
    // A variable that is not set is a slip to correct, not an artifact to record as unreachable.
    options.credentials.headers()?;
    Ok(options)
}
