//! Grades the title of an item, which a tool may keep in two places.

use serde_json::Value;

use super::report::{Field, Report, set};
use crate::{rules, text::Role};

pub(super) fn diff(report: &mut Report, field: &Field, item: &Field) {
    let (outer, inner) = (item.member("title"), item.member("annotations").member("title"));
    let other = if field.pointer == outer.pointer { inner } else { outer };
    match (set(field.old), set(field.new)) {
        (None, Some(Value::String(_))) if field.new == other.old => report.respelled(field),
        (Some(Value::String(_)), None) if field.old == other.new => report.respelled(field),
        (None, Some(Value::String(title))) if repeats(title, item) => {
            report.field(&rules::TITLE_REPEATS_DESCRIPTION, field, "A new title repeats the description.");
        }
        _ => report.text_field(Role::Title, field),
    }
}

/// Whether `title` is the whole first sentence of the approved description.
fn repeats(title: &str, item: &Field) -> bool {
    let is_first_sentence = |description: &str| {
        let rest = description.strip_prefix(title.trim_end_matches('.'));
        rest.is_some_and(|rest| matches!(rest, "" | ".") || rest.starts_with(". ") || rest.starts_with(".\n"))
    };
    item.member("description").old.and_then(Value::as_str).is_some_and(is_first_sentence)
}
