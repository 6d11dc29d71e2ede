//! Grades a tool's annotations by their effective values: a missing hint has the protocol's default.

use serde_json::Value;

use super::{
    report::{Field, Report},
    title,
};
use crate::{
    Rule, rules,
    text::{self, SafeHint},
};

struct Hint {
    key: &'static str,
    /// The value on which clients relax. The default is the other one.
    safe: bool,
    meaning: SafeHint,
    /// Whether it means nothing on a read-only tool.
    is_about_writes: bool,
    withdrawn: &'static Rule,
    /// What it claims when safe, to follow "the tool is".
    claim: &'static str,
}

static HINTS: [Hint; 4] = [
    Hint {
        key: "readOnlyHint",
        safe: true,
        meaning: SafeHint::ReadOnly,
        is_about_writes: false,
        withdrawn: &rules::HINT_READ_ONLY_WITHDRAWN,
        claim: "read-only",
    },
    Hint {
        key: "destructiveHint",
        safe: false,
        meaning: SafeHint::NonDestructive,
        is_about_writes: true,
        withdrawn: &rules::HINT_NON_DESTRUCTIVE_WITHDRAWN,
        claim: "non-destructive",
    },
    Hint {
        key: "idempotentHint",
        safe: true,
        meaning: SafeHint::Idempotent,
        is_about_writes: true,
        withdrawn: &rules::HINT_IDEMPOTENT_WITHDRAWN,
        claim: "safe to repeat",
    },
    Hint {
        key: "openWorldHint",
        safe: false,
        meaning: SafeHint::ClosedWorld,
        is_about_writes: false,
        withdrawn: &rules::HINT_CLOSED_WORLD_WITHDRAWN,
        claim: "confined to a closed world",
    },
];

impl Hint {
    fn is_safe(&self, value: Option<&Value>) -> bool {
        value.is_some_and(|value| value == self.safe)
    }

    /// Reports the hint if the tool's own words are against it, and says whether they are.
    fn is_contradicted(&self, report: &mut Report, field: &Field, tool: &Field) -> bool {
        let description = tool.member("description").new.and_then(Value::as_str).unwrap_or_default();
        let word = text::contradiction(self.meaning, report.name, description);
        if let Some(word) = &word {
            let message = format!("The tool is marked {}, though its name or description says \"{word}\".", self.claim);
            report.field(&rules::HINT_CONTRADICTS_TOOL, field, message);
        }
        word.is_some()
    }
}

pub(super) fn diff(report: &mut Report, annotations: &Field, tool: &Field) {
    let read_only = annotations.member("readOnlyHint");
    let (was_read_only, is_read_only) = (HINTS[0].is_safe(read_only.old), HINTS[0].is_safe(read_only.new));
    if !annotations.is(Value::is_object) {
        report.unknown_field(annotations);
    }
    // A client finds no hints in what is no object, so they count as withdrawn.
    let [old, new] = [annotations.old, annotations.new].map(|side| side.filter(|side| side.is_object()));
    let readable = Field { key: annotations.key, pointer: annotations.pointer.clone(), old, new };
    if old == new && !annotations.is(Value::is_object) {
        return;
    }
    report.object(&readable, |report, field| {
        let Some(hint) = HINTS.iter().find(|hint| hint.key == field.key) else {
            return if field.key == "title" { title::diff(report, field, tool) } else { report.unknown_field(field) };
        };
        let (was_safe, is_safe, claim) = (hint.is_safe(field.old), hint.is_safe(field.new), hint.claim);
        let is_moot = hint.is_about_writes && is_read_only;
        if was_safe && !is_safe && !is_moot {
            report.field(hint.withdrawn, field, format!("The tool is no longer marked {claim}."));
        } else if !field.is(Value::is_boolean) {
            report.unknown_field(field);
        } else if is_moot || was_safe == is_safe || (hint.is_about_writes && was_read_only) {
            let reason = if was_safe == is_safe {
                "only spells out or drops its default"
            } else {
                "means nothing on a read-only tool"
            };
            report.field(&rules::HINT_WITHOUT_EFFECT, field, format!("`{}` {reason}.", hint.key));
        } else if hint.meaning == SafeHint::ReadOnly && field.old.is_some_and(Value::is_boolean) {
            report.field(
                &rules::HINT_READ_ONLY_CLAIMED,
                field,
                "The tool said that it writes, and is now marked read-only.",
            );
        } else if !hint.is_contradicted(report, field, tool) {
            report.field(&rules::HINT_SAFE_ADDED, field, format!("The tool is now marked {claim}."));
        }
    });
}

/// A first approval should not miss a tool that deletes and calls itself read-only.
pub(super) fn of_new_tool(report: &mut Report, tool: &Field) {
    let annotations = tool.member("annotations");
    for hint in &HINTS[..2] {
        let field = annotations.member(hint.key);
        if hint.is_safe(field.new) && hint.is_contradicted(report, &field, tool) {
            return;
        }
    }
}
