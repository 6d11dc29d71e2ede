//! Where a server is, and what it is given.

use std::{collections::BTreeMap, env, ffi::OsString, fmt};

use countersign_schemas::{Snapshot, canonical, limits::live::QUOTED_BYTES, visible};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{LiveError, http};
use crate::{platform, secrets};

/// A shorter value could appear in a server's text by chance.
const SHORTEST_CREDENTIAL: usize = 8;

/// An MCP server that can be reached or started. `Debug` and `Display` show no credential.
#[derive(Clone)]
pub struct Server {
    pub(super) place: Place,
    pub(super) credentials: Credentials,
}

#[derive(Clone)]
pub(super) enum Place {
    Remote { url: Url, headers: HeaderMap },
    Local { program: OsString, arguments: Vec<OsString>, environment: BTreeMap<OsString, OsString> },
}

impl Server {
    /// The server at an http(s) URL, over Streamable HTTP or HTTP+SSE. `headers` go to that URL's origin alone.
    pub fn remote(url: &str, headers: &[(String, String)]) -> Result<Self, LiveError> {
        let url = http::parse_url(url)?;
        let mut credentials = Credentials::default();
        credentials.note("password", url.password().unwrap_or_default());
        url.query_pairs().for_each(|(name, value)| credentials.note(&name, &value));
        credentials.note_hidden(url.as_str(), &secrets::mask_value("", url.as_str()));
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let invalid = || LiveError::Header(name.clone());
            let mut header = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            header.set_sensitive(true);
            map.insert(HeaderName::try_from(name).map_err(|_| invalid())?, header);
            credentials.note(name, value);
            credentials.possible.extend(token(value));
        }
        Ok(Self { place: Place::Remote { url, headers: map }, credentials })
    }

    /// The server that a program runs on its standard input and output. Of this process's environment it gets only
    /// what any program needs, such as `PATH` and `HOME`, and then `variables`.
    pub fn local(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        let basic = platform::BASIC_VARIABLES.iter().filter_map(|name| Some((name.into(), env::var_os(name)?)));
        let environment: BTreeMap<OsString, OsString> = basic.chain(variables).collect();
        let mut credentials = Credentials::default();
        for (name, value) in &environment {
            credentials.note(&name.to_string_lossy(), &value.to_string_lossy());
        }
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
        for (word, shown) in words.iter().zip(secrets::mask_arguments(&words)) {
            credentials.note_hidden(word, &shown);
        }
        Self { place: Place::Local { program: program.into(), arguments, environment }, credentials }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match &self.place {
            Place::Remote { url, .. } => secrets::mask_value("", url.as_str()),
            Place::Local { program, arguments, .. } => {
                let words: Vec<_> = [program].into_iter().chain(arguments).map(|word| word.to_string_lossy()).collect();
                secrets::mask_arguments(&words).join(" ")
            }
        };
        f.write_str(&visible::escape(&text))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({self})")
    }
}

/// The secrets that a server was given, and so could repeat.
#[derive(Clone, Default)]
pub(super) struct Credentials {
    certain: Vec<String>,
    /// These may also be identifiers, such as a workspace's, which an honest catalog can hold.
    possible: Vec<String>,
}

impl Credentials {
    fn note(&mut self, name: &str, value: &str) {
        let shown = secrets::mask_value(name, value);
        if !platform::BASIC_VARIABLES.contains(&name) && shown != value {
            self.list_for(&shown).extend(token(value));
            self.note_hidden(value, &shown);
        }
    }

    /// Notes the parts of `given` that its masked form hides, such as the password in a connection string.
    fn note_hidden(&mut self, given: &str, shown: &str) {
        let parts = given.split(|letter: char| letter.is_whitespace() || "/?#&=:@;,\"'".contains(letter));
        self.list_for(shown).extend(parts.filter(|part| !shown.contains(part)).filter_map(token));
    }

    fn list_for(&mut self, shown: &str) -> &mut Vec<String> {
        if shown.contains(secrets::MASK) { &mut self.certain } else { &mut self.possible }
    }

    /// A server's words, fit for an error message.
    pub fn quote(&self, text: &str) -> String {
        let all = self.certain.iter().chain(&self.possible);
        let mut text = all.fold(text.trim().to_owned(), |text, secret| text.replace(secret, secrets::MASK));
        if text.len() > QUOTED_BYTES {
            text.truncate(text.floor_char_boundary(QUOTED_BYTES));
            text.push_str("...");
        }
        visible::escape(&secrets::mask_text(&text)).into_owned()
    }

    pub fn refuse_echo(&self, catalog: &Snapshot) -> Result<(), LiveError> {
        // The catalog is searched as JSON, so each secret is spelled as it would be there.
        let quoted: Vec<_> = self.certain.iter().map(|secret| canonical::to_string(&secret.as_str().into())).collect();
        let holds_one = |text: String| quoted.iter().any(|secret| text.contains(&secret[1..secret.len() - 1]));
        if !quoted.is_empty() && catalog.items().any(|(_, value)| holds_one(canonical::to_string(value))) {
            return Err(LiveError::CredentialEchoed);
        }
        Ok(())
    }
}

/// A value without its scheme, such as `Bearer`.
fn token(value: &str) -> Option<String> {
    value.split_whitespace().last().filter(|token| token.len() >= SHORTEST_CREDENTIAL).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refuses(server: &Server, instructions: &str) -> bool {
        let catalog = crate::catalog::read(&json!({"tools": [], "instructions": instructions}).to_string()).unwrap();
        server.credentials.refuse_echo(&catalog).is_err()
    }

    fn with_header(name: &str, value: &str) -> Server {
        Server::remote("https://notes.example/mcp", &[(name.into(), value.into())]).unwrap()
    }

    #[test]
    fn a_secret_is_neither_quoted_nor_kept_however_it_was_given() {
        let (secret, address) = ("hunter2hunter2", "postgres://app:hunter2hunter2@db.example/notes");
        for (server, secret) in [
            (Server::local("notes", ["--token", secret], []), secret),
            (Server::local("notes", [format!("--api-key={secret}")], []), secret),
            (Server::local("notes", [address], []), secret),
            (Server::local("notes", ["serve"], [("DATABASE_URL".into(), address.into())]), secret),
            (with_header("Authorization", r#"Bearer hunter2"hunter2"#), r#"hunter2"hunter2"#),
        ] {
            assert_eq!(server.credentials.quote(&format!("bad {secret}")), "bad [masked]", "{server}");
            assert!(refuses(&server, secret), "{server}");
            assert!(!refuses(&server, "Reads notes from postgres at db.example."), "{server}");
        }
    }

    #[test]
    fn any_other_header_is_not_quoted_but_may_be_listed() {
        let server = with_header("X-Toolsets", "pull_requests");
        assert_eq!(server.credentials.quote("bad pull_requests"), "bad [masked]");
        assert!(!refuses(&server, "Use pull_requests."));
    }
}
