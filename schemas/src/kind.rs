use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a snapshot describes. A subject has one approved line of snapshots per kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// What an MCP server lists: tools, prompts, resources, templates, instructions and capabilities.
    Catalog,
    /// A server's entry in a client's configuration.
    Launch,
    /// A registry, MCPB or declared-capability manifest.
    Manifest,
    /// The files of a skill, plugin or package.
    Bundle,
    /// Any watched JSON or text.
    Document,
}

impl Kind {
    /// Every kind, in display order.
    pub const ALL: &'static [Self] = &[Self::Catalog, Self::Launch, Self::Manifest, Self::Bundle, Self::Document];

    /// The name used on the command line and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Catalog => "catalog",
            Self::Launch => "launch",
            Self::Manifest => "manifest",
            Self::Bundle => "bundle",
            Self::Document => "document",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A name that is no [`Kind`].
#[derive(Debug, thiserror::Error)]
#[error("the kinds are catalog, launch, manifest, bundle and document")]
#[non_exhaustive]
pub struct UnknownKind;

impl FromStr for Kind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        Self::ALL.iter().copied().find(|kind| kind.as_str() == name).ok_or(UnknownKind)
    }
}
