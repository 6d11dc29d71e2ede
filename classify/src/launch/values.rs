//! Grades the address, the variables and the headers.

use countersign_schemas::Change;
use serde_json::Value;

use super::{Pair, is_listed};
use crate::rules;

/// They load code into a runtime, or choose where programs and packages come from.
const LOADERS: &str = "PATH NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME PYTHONSTARTUP LD_PRELOAD LD_AUDIT \
     LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH BASH_ENV JAVA_TOOL_OPTIONS RUBYOPT PERL5OPT DOCKER_HOST \
     NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL \
     UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL";
const RESTRICTIONS: &[&str] = &["readonly", "dryrun", "sandbox", "safemode", "lockdown", "restricted", "isolated"];

pub(super) fn address(pair: Pair, was_local: bool) -> Change {
    match pair.texts() {
        (None, _) if !was_local => pair.change(&rules::LAUNCH_SERVER_ADDED, "The client connects to this address."),
        (Some(old), Some(new)) if in_one_spelling(old) == in_one_spelling(new) => respelled(pair),
        (Some(old), Some(new)) if host(old).is_some() && host(old) == host(new) => {
            pair.change(&rules::LAUNCH_ADDRESS_CHANGED, "The address changed on the same host.")
        }
        _ => pair.change(&rules::LAUNCH_HOST_SWAPPED, "The same name reaches another host."),
    }
}

pub(super) fn variable(pair: Pair, name: &str) -> Change {
    setting(pair, name).unwrap_or_else(|| {
        let message = format!("The variable {}.", pair.event());
        match pair.old {
            _ if loads_code(name) && pair.new.is_some() => {
                pair.change(&rules::LAUNCH_CODE_REDIRECTED, "The variable decides which code runs.")
            }
            None => pair.change(&rules::LAUNCH_VARIABLE_ADDED, message),
            Some(_) => pair.change(&rules::LAUNCH_VARIABLE_CHANGED, message),
        }
    })
}

pub(super) fn header(pair: Pair) -> Change {
    let other = || pair.change(&rules::LAUNCH_HEADER_CHANGED, format!("The header {}.", pair.event()));
    setting(pair, pair.key).unwrap_or_else(other)
}

/// What can happen to a variable and to a header alike.
fn setting(pair: Pair, name: &str) -> Option<Change> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (old, new) = (pair.old.map(text), pair.new.map(text));
    match (old.as_deref(), new.as_deref()) {
        (Some(old), Some(new)) if in_one_spelling(old) == in_one_spelling(new) => Some(respelled(pair)),
        (Some(old), Some(new)) if swaps_host(name, old, new) => {
            Some(pair.change(&rules::LAUNCH_HOST_SWAPPED, "The value names another host."))
        }
        (old, new) if lifts_restriction(name, old, new) => {
            Some(pair.change(&rules::LAUNCH_RESTRICTION_DROPPED, "A restriction was turned off."))
        }
        _ => None,
    }
}

fn respelled(pair: Pair) -> Change {
    pair.change(&rules::LAUNCH_REWRITTEN, "The same value is spelled another way.")
}

/// `${env:X}` and `{env:X}` as `${X}`, since each client has its own way to name one variable.
pub(super) fn in_one_spelling(text: &str) -> String {
    text.replace("${env:", "${").replace("{env:", "${")
}

pub(super) fn loads_code(variable: &str) -> bool {
    is_listed(LOADERS, &variable.to_ascii_uppercase())
}

pub(super) fn swaps_host(name: &str, old: &str, new: &str) -> bool {
    match (host(old), host(new)) {
        (None, None) => ["host", "hostname"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)),
        (old, new) => old != new,
    }
}

/// Whether a setting that read as a restriction, by its name or its value, no longer does.
pub(super) fn lifts_restriction(name: &str, old: Option<&str>, new: Option<&str>) -> bool {
    let restricts = |value: &str| {
        let (name, value) = value.split_once('=').unwrap_or((name, value));
        let letters = |text: &str| text.to_ascii_lowercase().replace(['-', '_'], "");
        let (name, value) = (letters(name), letters(value));
        let is_named = !name.starts_with("no") && RESTRICTIONS.iter().any(|word| name.contains(word));
        is_named && is_listed("true 1 yes on", &value)
            || RESTRICTIONS.contains(&value.as_str())
            || value.ends_with(":ro")
    };
    old.is_some_and(restricts) && !new.is_some_and(restricts)
}

pub(super) fn is_path(value: &str) -> bool {
    let has_drive = matches!(value.as_bytes(), [_, b':', b'\\' | b'/', ..]);
    has_drive || value == "." || value.starts_with(['/', '~']) || value.starts_with("./") || value.starts_with("..")
}

/// The scheme, host and port of the first URL in `text`.
fn host(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?;
    // In a web address, all that stands before an `@` is the user's name.
    let is_web = is_listed("http https ws wss", &scheme.to_ascii_lowercase());
    let authority = rest.split(|letter| "/?#\\".contains(letter) || !is_web && "; ".contains(letter)).next()?;
    Some(format!("{scheme}://{}", authority.rsplit('@').next()?.split([';', ' ']).next()?).to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_approved_host_as_a_user_name_is_another_host() {
        for url in ["https://a.example@b.example/", "https://a.example;@b.example/", "https://a.example @b.example"] {
            assert!(super::swaps_host("", "https://a.example/", url), "{url}");
        }
        assert!(!super::swaps_host("", "jdbc:db://h;user=a@b", "jdbc:db://h;user=c@d"));
    }
}
