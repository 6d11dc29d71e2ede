use std::{borrow::Cow, fmt, path::Path, str::FromStr};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use countersign_schemas::encoding;
use ed25519_dalek::VerifyingKey;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::private::read_key_file;
use crate::{
    Error,
    error::{Result, shown},
};

const ALGORITHM: &str = "ssh-ed25519";
const WIRE_PREFIX: &[u8] = b"\0\0\0\x0bssh-ed25519\0\0\0\x20";

/// An Ed25519 public key, written as OpenSSH does but with no comment: `ssh-ed25519 AAAA...`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey(pub(crate) [u8; 32]);

impl PublicKey {
    /// Reads a `.pub` file.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_key_file(path)?;
        let parsed =
            encoding::decode(&bytes).map_err(|error| Error::Key(error.to_string())).and_then(|text| text.parse());
        parsed.map_err(|error| Error::Key(format!("{}: {error}", shown(path))))
    }

    pub(crate) fn wire(&self) -> Vec<u8> {
        [WIRE_PREFIX, &self.0].concat()
    }

    /// Anyone can sign for a point of small order, and nobody for bytes that are no point.
    pub(crate) fn is_sound(&self) -> bool {
        VerifyingKey::from_bytes(&self.0).is_ok_and(|key| !key.is_weak())
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    /// Reads one line of a `.pub` file, and drops its comment.
    fn from_str(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::Key(cause.to_owned());
        let text = text.trim();
        if text.starts_with("-----BEGIN") {
            return Err(refuse("this looks like a private key; give the `.pub` file beside it"));
        }
        if text.contains('\n') {
            return Err(refuse("expected one public key, but there are several lines"));
        }
        let mut words = text.split_ascii_whitespace();
        if words.next() != Some(ALGORITHM) {
            return Err(refuse("not an Ed25519 public key; make one with `ssh-keygen -t ed25519`"));
        }
        let wire = words.next().and_then(|word| BASE64_STANDARD.decode(word).ok()).unwrap_or_default();
        let bytes = wire.strip_prefix(WIRE_PREFIX).and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| refuse("the Ed25519 public key is cut short or garbled"))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ALGORITHM} {}", BASE64_STANDARD.encode(self.wire()))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for PublicKey {
    fn schema_name() -> Cow<'static, str> {
        "PublicKey".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^ssh-ed25519 [A-Za-z0-9+/]{68}$"})
    }
}
