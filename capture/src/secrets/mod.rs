//! Finds credentials and replaces them, so that none is stored or printed.
//!
//! A mask must not become a hiding place, so a value meets one of three fates:
//!
//! - A credential becomes `[masked]`, and rotating it changes nothing.
//! - Random text that may be a credential or an identifier becomes `[sealed:DIGEST]`: unreadable, but a change shows.
//! - Whatever can steer a program (a host, a path, an option, a switch, a `${VAR}` reference) stays, whatever its name.
//!
//! Launch fingerprints rest on these decisions, so changing one needs a new launch profile.

mod credentials;
mod names;
pub(crate) mod references;
mod shapes;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod url;

use serde_json::Value;

pub(crate) use credentials::Credentials;
use names::Secrecy;
use references::Piece;
pub(crate) use shapes::{is_switch, steers};
use text::Setting;
pub(crate) use url::seal_if_random;

/// What stands in place of a credential.
pub(crate) const MASK: &str = "[masked]";

const AUTHORIZATION_SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "api-key", "bot", "key"];

/// Masks the credentials in prose, source code, a log or an error message. The text keeps its lines.
pub fn mask_text(text: &str) -> String {
    text::mask(text, Setting::Prose)
}

/// Masks the value of the variable, header, option or field called `name`. A URL needs no name.
pub fn mask_value(name: &str, value: &str) -> String {
    mask_as(names::secrecy(name), value)
}

/// Masks every string in `value`, each by the nearest key above it; `name` is the key of `value` itself.
pub(crate) fn mask_json(name: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if names::is_command(name) => mask_script(text).into(),
        Value::String(text) => mask_value(name, text).into(),
        Value::Number(number) if mask_value(name, &number.to_string()) == MASK => MASK.into(),
        Value::Array(elements) => match elements.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
            Some(words) if names::secrecy(name) == Secrecy::None => mask_arguments(&words).into(),
            _ => elements.iter().map(|element| mask_json(name, element)).collect(),
        },
        Value::Object(members) => {
            let mask = |key: &str, inner| mask_json(if key == "value" { name } else { key }, inner);
            members.iter().map(|(key, inner)| (key.clone(), mask(key, inner))).collect()
        }
        other => other.clone(),
    }
}

/// Masks a program's arguments: `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE`, `Header: VALUE` and URLs.
pub fn mask_arguments(arguments: &[impl AsRef<str>]) -> Vec<String> {
    let mut option = "";
    let masked = arguments.iter().map(|argument| {
        let argument = argument.as_ref();
        let masked = mask_argument(option, argument);
        // `--headers NAME VALUE` takes two words.
        let names_header = matches!(option, "-H" | "--header" | "--headers") && !argument.contains(':');
        option = if (argument.starts_with('-') || names_header) && !argument.contains('=') { argument } else { "" };
        masked
    });
    masked.collect()
}

/// Masks text that a shell will read. No mask spans an unquoted operator, or a command could pose as a password.
pub(crate) fn mask_script(script: &str) -> String {
    let (mut quote, mut is_escaped) = (None, false);
    let ends_command = move |letter: char| {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = quote != Some('\''),
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => return quote.is_none() && ";&|<>\n".contains(letter),
        }
        false
    };
    script.split_inclusive(ends_command).map(mask_words).collect()
}

/// Masks the credentials within one value, such as a connection string.
fn mask_words(value: &str) -> String {
    text::mask(value, Setting::Command)
}

/// `-c`, alone or after a shell's other switches.
pub(crate) fn announces_script(option: &str) -> bool {
    option
        .strip_prefix('-')
        .and_then(|rest| rest.strip_suffix('c'))
        .is_some_and(|rest| rest.chars().all(|switch| "eilux".contains(switch)))
}

/// Masks the address of a remote server, which may start with a reference in place of its scheme and host.
pub(crate) fn mask_address(address: &str) -> String {
    const STAND_IN: &str = "x://x";
    match references::length_at(address.as_bytes()).map(|length| address.split_at(length)) {
        Some((base, rest)) => {
            let whole = url::mask(&format!("{STAND_IN}{rest}"));
            mask_reference(Secrecy::None, base) + whole.strip_prefix(STAND_IN).unwrap_or(&whole)
        }
        None if url::Parts::of(address).is_some() => url::mask(address),
        None => mask_words(address),
    }
}

fn mask_argument(option: &str, argument: &str) -> String {
    let secrecy = names::secrecy(option);
    if secrecy != Secrecy::None && (!argument.starts_with('-') || shapes::is_dashed_random(argument)) {
        return mask_as(secrecy, argument);
    }
    if announces_script(option) && argument.contains([' ', ';', '&', '|', '<', '>', '\n']) {
        return mask_script(argument);
    }
    if matches!(option, "-u" | "--user")
        && let Some((user, password)) = argument.split_once(':')
        && !password.starts_with("//")
        && !user.bytes().all(|byte| byte.is_ascii_digit())
        && user != password
    {
        return format!("{user}:{}", mask_as(Secrecy::Certain, password));
    }
    let name_length = argument.bytes().take_while(|&byte| shapes::is_word_byte(byte)).count();
    let (name, rest) = argument.split_at(name_length);
    match rest.split_at_checked(1) {
        Some(("=", value)) if name.starts_with('-') && !value.starts_with('-') => {
            format!("{name}={}", mask_argument(name, value))
        }
        // Otherwise it may be a connection string or a script, whose later parts name hosts or commands.
        Some(("=", value)) if matches!(option, "-e" | "--env") || !value.contains([';', ' ', '&', '|', '\n']) => {
            format!("{name}={}", mask_value(name, value))
        }
        Some((":", value)) if names::secrecy(name) != Secrecy::None && !value.starts_with("//") => {
            let trimmed = value.trim_start();
            format!("{name}:{}{}", &value[..value.len() - trimmed.len()], mask_value(name, trimmed))
        }
        _ => mask_as(Secrecy::None, argument),
    }
}

fn mask_as(secrecy: Secrecy, value: &str) -> String {
    if shapes::is_private_key(value) {
        return MASK.to_owned();
    }
    // Go's MySQL driver takes `user:password@tcp(host)/database`.
    if let Some((login, server)) = value.rsplit_once("@tcp(").filter(|_| !value.contains([' ', '\n']))
        && let Some((user, password)) = login.split_once(':').filter(|(_, password)| !password.starts_with("//"))
    {
        return format!("{}:{}@tcp({}", mask_words(user), mask_pieces(Secrecy::Certain, password), mask_words(server));
    }
    let is_bearer =
        value.strip_prefix("Bearer ").is_some_and(|rest| !rest.contains([' ', '\n']) && !rest.starts_with('{'));
    if secrecy == Secrecy::None && !is_bearer || shapes::steers(value) {
        let is_unexplained = shapes::is_random(value) && !shapes::is_token(value);
        return if is_unexplained { shapes::seal(value) } else { mask_words(value) };
    }
    if let Some((scheme, credential)) = value.split_once(' ')
        && AUTHORIZATION_SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known))
    {
        return format!("{scheme} {}", mask_pieces(Secrecy::Certain, credential));
    }
    mask_pieces(secrecy, value)
}

/// Masks the literal parts of a credential and keeps its references, which say what is sent.
fn mask_pieces(secrecy: Secrecy, value: &str) -> String {
    let pieces = references::split(value).map(|piece| match piece {
        Piece::Literal(text) if text.len() < value.len() && !text.chars().any(char::is_alphanumeric) => text.to_owned(),
        Piece::Literal(text) if secrecy == Secrecy::Certain || shapes::could_be_credential(text) => MASK.to_owned(),
        Piece::Literal(text) => mask_words(text),
        Piece::Reference(reference) => mask_reference(secrecy, reference),
    });
    pieces.collect()
}

fn mask_reference(secrecy: Secrecy, reference: &str) -> String {
    let usual = references::fallback(reference).map(|(name, fallback)| (name, ":-", fallback));
    match usual.or_else(|| references::shell_fallback(reference).filter(|parts| shapes::could_be_credential(parts.2))) {
        Some((name, sign, fallback)) => {
            format!("${{{name}{sign}{}}}", mask_as(secrecy.max(names::secrecy(name)), fallback))
        }
        None => reference.to_owned(),
    }
}
