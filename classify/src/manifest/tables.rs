//! What the fields of registry, MCPB and declared-capability manifests mean.

use super::fields::{Grants, Meaning, Meaning::*, Table, folder_covers, same, same_or_any};
use crate::{rules::*, text::Role};

/// The three formats share one table, since no key means two things.
pub(crate) static MANIFEST: Table = &[
    ("name", Any(&DECLARED_NAME_CHANGED, "The name")),
    ("version", Version),
    ("description|long_description", Prose(Role::Description)),
    ("title|display_name", Prose(Role::Title)),
    ("$schema|author|homepage|websiteUrl|website_url|documentation|support|repository|license|keywords", Label),
    ("icon|icons|screenshots|version_detail", Label),
    // Registry `server.json`.
    ("packages", Each { keys: &["identifier", "name"], noun: "package", added: &COMPONENT_ADDED, fields: PACKAGE }),
    ("remotes", Each { keys: &["url"], noun: "remote", added: &COMPONENT_ADDED, fields: REMOTE }),
    // MCPB `manifest.json`.
    ("server", Within(MCPB_SERVER)),
    ("tools", Each { keys: &["name"], noun: "tool", added: &COMPONENT_ADDED, fields: DESCRIBED }),
    ("prompts", Each { keys: &["name"], noun: "prompt", added: &COMPONENT_ADDED, fields: DESCRIBED }),
    ("tools_generated|prompts_generated", Permit),
    ("user_config", Within(INPUTS_BY_NAME)),
    // The declared-capability manifest.
    ("aos_compliant|aos_compliance", Enforces),
    ("permitted_output_paths", Bounds(permission("path to write", folder_covers))),
    ("oracle_paths", Bounds(permission("path to read", folder_covers))),
    ("permitted_hosts", Meaning::Grants(permission("host", same_or_any))),
    ("permitted_commands", Meaning::Grants(permission("command", same_or_any))),
    ("permitted_env", Meaning::Grants(permission("environment variable", same_or_any))),
    ("permit_dynamic_code|permit_credential_paths", Permit),
];

const fn permission(noun: &'static str, covers: fn(&str, &str) -> bool) -> Grants {
    Grants { added: &PERMISSION_ADDED, changed: &PERMISSION_ADDED, noun, covers }
}

static DESCRIBED: Table = &[("description", Prose(Role::Description)), ("text", Prose(Role::Instructions))];

static PACKAGE: Table = &[
    ("identifier|name|registryType|registry_type|registry_name|runtimeHint|runtime_hint", Target),
    ("registryBaseUrl|registry_base_url", Target),
    ("version", Any(&DECLARED_RELEASE_CHANGED, "The package's version")),
    ("fileSha256|file_sha256", Any(&DECLARED_RELEASE_CHANGED, "The package's digest")),
    ("transport", Within(REMOTE)),
    ("environmentVariables|environment_variables", inputs("environment variable")),
    ("runtimeArguments|runtime_arguments|packageArguments|package_arguments", Within(ARGUMENTS)),
];

static REMOTE: Table = &[
    ("url", Url),
    ("type|transport_type", Any(&DECLARED_LAUNCH_CHANGED, "The transport")),
    ("headers", inputs("header")),
    ("variables", Within(INPUTS_BY_NAME)),
];

const fn inputs(noun: &'static str) -> Meaning {
    Each { keys: &["name"], noun, added: &DECLARED_INPUT_ADDED, fields: INPUT }
}

/// Their order matters, so they are compared by position.
static ARGUMENTS: Table = &[("*", Entry { noun: "argument", added: &DECLARED_LAUNCH_CHANGED, fields: INPUT })];

pub(crate) static INPUTS_BY_NAME: Table =
    &[("*", Entry { noun: "setting", added: &DECLARED_INPUT_ADDED, fields: INPUT })];

static INPUT: Table = &[
    ("description", Prose(Role::Description)),
    ("title", Prose(Role::Title)),
    ("placeholder", Prose(Role::Example)),
    ("default", Default),
    ("isSecret|is_secret|sensitive", Guard(true)),
    ("isRepeated|is_repeated|multiple", Permit),
    ("choices", Bounds(permission("choice", same))),
    ("*", Any(&DECLARED_LAUNCH_CHANGED, "What the server is handed")),
];

static MCPB_SERVER: Table = &[("type|entry_point", Target), ("mcp_config", Within(LAUNCH))];

pub(crate) static LAUNCH: Table = &[
    ("command", Target),
    ("url", Url),
    ("args", Arguments),
    ("env", Within(&[("*", Any(&DECLARED_LAUNCH_CHANGED, "The environment"))])),
    ("platform_overrides", Within(&[("*", Within(PLATFORM_OVERRIDE))])),
    ("*", Any(&DECLARED_LAUNCH_CHANGED, "How the server starts")),
];

static PLATFORM_OVERRIDE: Table =
    &[("command", Target), ("args", Arguments), ("*", Any(&DECLARED_LAUNCH_CHANGED, "How the server starts"))];
