//! Writes any findings as a SARIF log that GitHub's code scanning accepts.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use countersign_classify::Rule;
use countersign_schemas::limits::reports::SARIF_RESULTS;
use countersign_schemas::{Class, Digest};
use serde_json::{Value, json};

use crate::{
    error::Failure,
    render::{locate::Location, markdown},
};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a rule with a longer description.
const DESCRIPTION_CHARACTERS: usize = 1024;
const MESSAGE_CHARACTERS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    pub fn of(class: Class) -> Self {
        match class {
            Class::Unchanged | Class::Cosmetic => Self::Low,
            Class::CapabilityExpanding => Self::Medium,
            Class::SemanticsInverting => Self::High,
        }
    }

    fn level(self) -> &'static str {
        match self {
            Self::Low => "note",
            Self::Medium => "warning",
            Self::High => "error",
        }
    }

    /// A number in the band to which GitHub gives the same name.
    fn score(self) -> &'static str {
        match self {
            Self::Low => "2.0",
            Self::Medium => "5.5",
            Self::High => "8.0",
        }
    }
}

/// A rule as the log describes it. The text is ours, never a server's.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<'a> {
    pub id: &'a str,
    pub summary: &'a str,
    pub risk: &'a str,
    pub review: &'a str,
    pub severity: Severity,
}

impl From<&Rule> for Descriptor<'_> {
    fn from(rule: &Rule) -> Self {
        let Rule { id, summary, risk, review, class, .. } = *rule;
        Self { id, summary, risk, review, severity: Severity::of(class) }
    }
}

pub struct Finding<'a> {
    pub rule: Descriptor<'a>,
    pub severity: Severity,
    /// Any text; it is made inert here.
    pub message: String,
    pub location: Location,
    /// What tells it from others of its rule, and stays the same when lines move.
    pub identity: Vec<String>,
}

/// One run with these findings, worst first. Any error in `unchecked` marks the run as failed.
pub fn log(mut findings: Vec<Finding>, unchecked: &[Failure]) -> Value {
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let notice = |level, text: &str| json!({"level": level, "message": message(text)});
    let mut notices: Vec<_> = unchecked.iter().map(|failure| notice("error", &failure.message)).collect();
    if findings.len() > SARIF_RESULTS {
        notices.push(notice("warning", &format!("Only the worst {SARIF_RESULTS} of {} results fit.", findings.len())));
        findings.truncate(SARIF_RESULTS);
    }
    let rules: BTreeMap<_, _> = findings.iter().map(|finding| (finding.rule.id, finding.rule)).collect();
    let mut repeats = HashMap::new();
    let results = findings.iter().map(|finding| {
        let identity = json!([finding.rule.id, finding.identity]).to_string();
        let digest = Digest::of("countersign/sarif/1", identity.as_bytes());
        let repeat = *repeats.entry(digest).and_modify(|seen| *seen += 1).or_insert(1);
        result(finding, rules.range(..finding.rule.id).count(), &format!("{}:{repeat}", &digest.hex()[..32]))
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "countersign",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.values().map(rule).collect::<Value>(),
            }},
            "invocations": [{"executionSuccessful": unchecked.is_empty(), "toolExecutionNotifications": notices}],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

fn rule(rule: &Descriptor) -> Value {
    let description = |text| json!({"text": escape(&clip(text, DESCRIPTION_CHARACTERS / 2))});
    json!({
        "id": rule.id,
        "shortDescription": description(rule.summary),
        "fullDescription": description(rule.risk),
        "help": {"text": escape(format!("{} {}", rule.risk, rule.review).trim())},
        "defaultConfiguration": {"level": rule.severity.level()},
        "properties": {"tags": ["security"], "security-severity": rule.severity.score()},
    })
}

fn result(finding: &Finding, rule_index: usize, fingerprint: &str) -> Value {
    let Location { uri, region } = &finding.location;
    json!({
        "ruleId": finding.rule.id,
        "ruleIndex": rule_index,
        "level": finding.severity.level(),
        "message": message(&finding.message),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {
                "startLine": region.line,
                "startColumn": region.start_column,
                "endLine": region.line,
                "endColumn": region.end_column,
            },
        }}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    })
}

/// Some viewers draw even a plain message as Markdown, so it is made inert for those too.
fn message(text: &str) -> Value {
    json!({"text": escape(&markdown::inert(&clip(text, MESSAGE_CHARACTERS)))})
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

fn clip(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters - 1).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
