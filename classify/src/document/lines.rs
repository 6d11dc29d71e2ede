//! Text: each passage that differs, by its line and the Markdown heading above it.

use std::ops::Range;

use countersign_schemas::{Change, limits::watch::MATCHED_LINES};
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::{TEXT, clip};
use crate::rules;

pub(super) fn diff(old: &str, new: &str) -> Vec<Change> {
    let (old, new): (Vec<_>, Vec<_>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let (mut heading, mut scanned) = (None, 0);
    let changes = passages(&old, &new).into_iter().map(|(before, after)| {
        heading = new[scanned..after.start].iter().rev().find_map(|line| heading_of(line)).or(heading);
        scanned = after.start;
        let (lines, event, shown) = match (before.is_empty(), after.is_empty()) {
            (true, _) => (&after, "added", &new),
            (_, true) => (&before, "removed", &old),
            _ => (&after, "changed", &new),
        };
        let mut message = match lines.len() {
            1 => format!("Line {} was {event}", lines.end),
            _ => format!("Lines {} to {} were {event}", lines.start + 1, lines.end),
        };
        message.extend(heading.map(|heading| format!(" under \"{}\"", clip(heading))));
        let first = shown[lines.clone()].iter().map(|line| line.trim()).find(|line| !line.is_empty());
        message.extend(first.map(|line| format!(": \"{}\"", clip(line))));
        let text = |lines: &[&str]| (!lines.is_empty()).then(|| Value::from(lines.concat().trim_end_matches('\n')));
        let change = rules::DOCUMENT_TEXT_CHANGED.change(TEXT, message + ".");
        change.values(text(&old[before]).as_ref(), text(&new[after]).as_ref())
    });
    changes.collect()
}

/// The old and the new lines of each passage that differs, in order.
fn passages(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    if old.len() + new.len() > MATCHED_LINES {
        return vec![(start..start + old.len(), start..start + new.len())];
    }
    // Positions are counted here, so that they never step back whatever the matcher reports for an empty side.
    let (mut old_at, mut new_at, mut passages) = (start, start, Vec::new());
    for step in similar::capture_diff_slices(Algorithm::Patience, old, new) {
        let (before, after) = (old_at..old_at + step.old_range().len(), new_at..new_at + step.new_range().len());
        (old_at, new_at) = (before.end, after.end);
        if step.tag() != DiffTag::Equal {
            passages.push((before, after));
        }
    }
    passages
}

fn heading_of(line: &str) -> Option<&str> {
    Some(line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?.trim())
}
