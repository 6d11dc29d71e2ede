//! What can be cleared without a word list: white space, and a few marks that carry no meaning.

use super::{
    outline,
    tokens::{fold_identifier, quotation},
};

/// Whether two texts have the same words, and the same lists, labels and nesting.
pub(super) fn is_same(old: &str, new: &str) -> bool {
    normal_form(old, true) == normal_form(new, true)
}

/// Whether two texts have the same words and marks in the same order, with quotations and code as they were.
pub(super) fn has_same_words(old: &str, new: &str) -> bool {
    normal_form(old, false) == normal_form(new, false)
}

/// The indented lines of a document, where white space may be code or the nesting of steps.
pub(super) fn nesting(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).filter(|line| line.starts_with([' ', '\t'])).collect()
}

/// Whether a title is only `name` spelled another way, or with the suffix that schema generators add.
pub(super) fn repeats_name(title: &str, name: &str) -> bool {
    let (folded, name) = (fold_identifier(title), fold_identifier(name));
    title.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(&byte))
        && folded.strip_prefix(&name).is_some_and(|rest| ["", " arguments", " output"].contains(&rest))
}

fn normal_form(text: &str, keeps_outline: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut indent = "";
    for line in outline::lines(text) {
        if let Some(level) = line.level {
            indent = &line.text[..line.text.len() - line.text.trim_start().len()];
            if keeps_outline && (level > 0 || !out.is_empty()) {
                out.push('\n');
                out.extend(std::iter::repeat_n('\t', level));
            }
        }
        if line.is_code {
            out.extend(["\n", line.text.strip_prefix(indent).unwrap_or(line.text), "\n"]);
        } else if let Some(columns) = ruled_columns(line.text) {
            out.extend(std::iter::repeat_n("|-", columns).chain(["| "]));
        } else {
            push_prose(line.text, &mut out);
        }
    }
    out.truncate(out.trim_end_matches(' ').len());
    // A last full stop and a first capital count only beside a plain word: `..` is a path, and `Mb` a unit.
    let is_plain = |word: &str| word.len() > 2 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic()) && word.len() > 1;
    if out.strip_suffix('.').and_then(|rest| rest.rsplit([' ', '\n', '\t']).next()).is_some_and(is_word) {
        out.pop();
    }
    if out.split_once(' ').is_some_and(|(first, _)| is_word(first) && is_plain(first)) {
        out[..1].make_ascii_lowercase();
    }
    out
}

/// How many columns a line has, if it is the rule under a table's head, which formatters stretch and align.
fn ruled_columns(line: &str) -> Option<usize> {
    let cells = line.trim().strip_prefix('|')?.strip_suffix('|')?.split('|');
    let is_rule = |cell: &str| {
        let dashes = cell.trim().trim_matches(':');
        dashes.len() >= 3 && dashes.bytes().all(|byte| byte == b'-')
    };
    cells.clone().all(is_rule).then(|| cells.count())
}

fn push_prose(line: &str, out: &mut String) {
    let is_space = |character: char| matches!(character, ' ' | '\t' | '\u{a0}');
    let mut rest = line.trim_start_matches(is_space);
    let mut previous = ' ';
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match quotation(rest).filter(|_| !previous.is_alphanumeric()) {
            Some((_, whole)) => {
                out.push_str(&rest[..whole]);
                length = whole;
            }
            None if is_space(character) => out.extend((!is_space(previous)).then_some(' ')),
            None if character == '’' && previous.is_alphabetic() => out.push('\''),
            None => out.push(character),
        }
        previous = character;
        rest = &rest[length..];
    }
    if !is_space(previous) {
        out.push(' ');
    }
}
