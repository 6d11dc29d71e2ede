use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A part of a catalog that a source may leave out, as a saved `tools/list` reply leaves out the prompts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Surface {
    /// The items `tool/NAME`.
    Tools,
    /// The items `prompt/NAME`.
    Prompts,
    /// The items `resource/URI`.
    Resources,
    /// The items `template/URI_TEMPLATE`.
    Templates,
    /// The item `instructions`.
    Instructions,
    /// The item `capabilities`.
    Capabilities,
    /// The item `server`, which is what the server says of itself.
    Server,
}

impl Surface {
    /// Every surface, in display order.
    pub const ALL: &'static [Self] = &[
        Self::Tools,
        Self::Prompts,
        Self::Resources,
        Self::Templates,
        Self::Instructions,
        Self::Capabilities,
        Self::Server,
    ];

    /// What the keys of its items hold before any `/`.
    pub fn item_prefix(self) -> &'static str {
        match self {
            Self::Tools => "tool",
            Self::Prompts => "prompt",
            Self::Resources => "resource",
            Self::Templates => "template",
            Self::Instructions => "instructions",
            Self::Capabilities => "capabilities",
            Self::Server => "server",
        }
    }

    /// The surface of a catalog's item. Fields that the protocol does not define (`field/NAME`) have none.
    pub fn of_item(key: &str) -> Option<Self> {
        let prefix = key.split_once('/').map_or(key, |(prefix, _)| prefix);
        Self::ALL.iter().copied().find(|surface| surface.item_prefix() == prefix)
    }
}

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "templates",
            Self::Instructions => "instructions",
            Self::Capabilities => "capabilities",
            Self::Server => "server info",
        })
    }
}
