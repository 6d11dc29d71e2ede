//! Grades the fields that only a tool has.

use serde_json::Value;

use super::{
    hints,
    report::{Field, Report, set},
    schema::{self, Side},
};
use crate::rules;

pub(super) fn field(report: &mut Report, field: &Field, tool: &Field) {
    match field.key {
        "inputSchema" | "outputSchema" if set(field.old).or(set(field.new)).is_none() => report.respelled(field),
        "inputSchema" => schema::diff(report, Side::Input, &field.pointer, field.old, field.new),
        "outputSchema" if set(field.new).is_none() => {
            report.field(&rules::OUTPUT_SCHEMA_REMOVED, field, "The result is no longer limited by a schema.");
        }
        "outputSchema" => schema::diff(report, Side::Output, &field.pointer, field.old, field.new),
        "annotations" => hints::diff(report, field, tool),
        "execution" => report.object(field, execution),
        _ => report.unknown_field(field),
    }
}

fn execution(report: &mut Report, field: &Field) {
    // Whether the tool can be called plainly, and whether as a task.
    let ways = |support: Option<&Value>| match set(support).map(Value::as_str) {
        None | Some(Some("forbidden")) => Some((true, false)),
        Some(Some("optional")) => Some((true, true)),
        Some(Some("required")) => Some((false, true)),
        _ => None,
    };
    match ways(field.old).zip(ways(field.new)).filter(|_| field.key == "taskSupport") {
        None => report.unknown_field(field),
        Some((old, new)) if old == new => report.respelled(field),
        Some(((true, true), _)) => {
            report.field(&rules::TASK_SUPPORT_NARROWED, field, "The tool can be run in fewer ways.")
        }
        Some(((_, false), _)) => {
            report.field(&rules::TASK_SUPPORT_WIDENED, field, "The tool can now run as a task that outlives the call.")
        }
        Some(_) => report.field(&rules::TASK_SUPPORT_WIDENED, field, "The tool can now be called without a task."),
    }
}
