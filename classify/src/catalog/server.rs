//! Grades what a server says of itself: its capabilities, and its name and version.

use serde_json::Value;

use super::{
    icons,
    report::{Field, Report, set},
    words::{self, quote},
};
use crate::{rules, text::Role};

/// The capabilities that only say that a list exists. Its items are graded one by one.
const LISTS: [&str; 3] = ["tools", "prompts", "resources"];

/// The longest version number that is taken for no more than that.
const VERSION_LENGTH: usize = 32;

pub(super) fn capabilities(report: &mut Report, whole: &Field) {
    report.object(whole, |report, field| match field.key {
        _ if LISTS.contains(&field.key)
            && (set(field.old).is_none() || set(field.new).is_none())
            && field.is(is_plain_list(whole)) =>
        {
            let event = if set(field.new).is_some() { "now" } else { "no longer" };
            report.field(
                &rules::CAPABILITY_LIST_ADVERTISED,
                field,
                format!("The server {event} says that it lists {}.", field.key),
            );
        }
        "tools" | "prompts" | "resources" | "experimental" | "extensions" => report.object(field, capability),
        _ => capability(report, field),
    });
}

/// In a first `capabilities` item, the flags of a list are part of saying that it exists.
fn is_plain_list(capabilities: &Field) -> impl Fn(&Value) -> bool + use<> {
    let is_first = capabilities.old.is_none();
    move |flags| {
        let is_plain = |(key, flag): (&String, &Value)| match (key.as_str(), flag) {
            ("listChanged", Value::Bool(_)) | ("listChanged" | "subscribe", Value::Null | Value::Bool(false)) => true,
            ("subscribe", Value::Bool(_)) => is_first,
            _ => false,
        };
        flags.as_object().is_some_and(|flags| flags.iter().all(is_plain))
    }
}

fn capability(report: &mut Report, field: &Field) {
    let offered = |side| set(side).filter(|&value| value != false);
    let name = field.pointer.trim_start_matches('/');
    match (offered(field.old), offered(field.new)) {
        (None, None) if !matches!(field.key, "listChanged" | "subscribe") && field.old.is_none() => {
            report.unknown_field(field)
        }
        (None, None) => report.respelled(field),
        (_, None) => report.field(&rules::CAPABILITY_REMOVED, field, format!("The server no longer offers `{name}`.")),
        (Some(Value::Object(_)), Some(Value::Object(_))) => report.object(field, capability),
        (_, Some(new)) => {
            report.field(&rules::CAPABILITY_ADDED, field, format!("The server now offers `{name}`."));
            report.screen_text(|| field.pointer.clone(), "", field.key);
            report.screen(&field.pointer, new);
        }
    }
}

pub(super) fn identity(report: &mut Report, whole: &Field) {
    report.object(whole, |report, field| match (field.key, set(field.new).map(Value::as_str)) {
        ("title", _) => report.text_field(Role::Title, field),
        ("description", _) => report.text_field(Role::Description, field),
        ("icons", _) => icons::diff(report, field),
        ("name" | "version" | "websiteUrl", None) => {
            report.field(
                &rules::SERVER_INFO_CHANGED,
                field,
                format!("The server no longer states its `{}`.", field.key),
            );
        }
        ("version", Some(Some(version))) if is_version(version) => {
            report.field(&rules::SERVER_INFO_CHANGED, field, format!("The server gives its version as {version}."));
        }
        ("name" | "version", Some(Some(text))) => {
            label(report, field, text, words::is_label(&text.replace(|letter: char| letter.is_ascii_digit(), "")))
        }
        ("websiteUrl", Some(Some(address))) => label(report, field, address, icons::is_plain_address(address)),
        _ => report.unknown_field(field),
    });
}

/// Grades a name, version or address that is the server's own choice of words.
fn label(report: &mut Report, field: &Field, text: &str, is_short: bool) {
    if report.short_text(&field.pointer, text, is_short) {
        report.field(
            &rules::SERVER_LABEL_CHANGED,
            field,
            format!("The server gives its `{}` as {}.", field.key, quote(&text.into())),
        );
    }
}

/// Digits and dots, with at most the usual marks of a prerelease: nothing that spells a word of the author's.
fn is_version(version: &str) -> bool {
    const MARKS: [&str; 9] = ["", "v", "a", "b", "rc", "alpha", "beta", "dev", "post"];
    let mut marks = version.split(|letter: char| letter.is_ascii_digit() || ".-+".contains(letter));
    version.len() <= VERSION_LENGTH && marks.all(|mark| MARKS.contains(&mark))
}
