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
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let invalid = || LiveError::Header(name.clone());
            let mut header = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            header.set_sensitive(true);
            map.insert(HeaderName::try_from(name).map_err(|_| invalid())?, header);
            credentials.note(name, value);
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
        let arguments = arguments.into_iter().map(Into::into).collect();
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
pub(super) struct Credentials(Vec<String>);

impl Credentials {
    fn note(&mut self, name: &str, value: &str) {
        let Some(token) = value.split_whitespace().last().filter(|token| token.len() >= SHORTEST_CREDENTIAL) else {
            return;
        };
        let is_basic = platform::BASIC_VARIABLES.contains(&name);
        if !is_basic && secrets::mask_value(name, value).contains(secrets::MASK) {
            self.0.push(token.to_owned());
        }
    }

    /// A server's words, fit for an error message.
    pub fn quote(&self, text: &str) -> String {
        let mut text = self.0.iter().fold(text.trim().to_owned(), |text, secret| text.replace(secret, secrets::MASK));
        if text.len() > QUOTED_BYTES {
            text.truncate(text.floor_char_boundary(QUOTED_BYTES));
            text.push_str("...");
        }
        visible::escape(&secrets::mask_text(&text)).into_owned()
    }

    pub fn refuse_echo(&self, catalog: &Snapshot) -> Result<(), LiveError> {
        let holds_one = |text: String| self.0.iter().any(|secret| text.contains(secret));
        if !self.0.is_empty() && catalog.items().any(|(_, value)| holds_one(canonical::to_string(value))) {
            return Err(LiveError::CredentialEchoed);
        }
        Ok(())
    }
}
