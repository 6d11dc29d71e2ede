//! Grades the program and its arguments.

use std::collections::BTreeMap;

use countersign_schemas::{Change, Snapshot};
use serde_json::Value;

use super::{LaunchedPackage, Pair, is_listed, package, values};
use crate::{Rule, rules};

const INTERPRETERS: &str = "node bun python python3 ruby sh bash";
const MOUNT_OPTIONS: &str = "-v --volume --volumes-from --mount --device";
/// They choose where a package comes from, or run other code with it.
const SOURCE_OPTIONS: &str = "--registry --index --index-url --extra-index-url --default-index --find-links \
     --entrypoint --require --import --loader --node-options";

/// A word with its position in the command line, whose first word is the program.
type Word<'a> = (usize, &'a str);

pub(super) fn diff(old: &Snapshot, new: &Snapshot, changes: &mut Vec<Change>) {
    let (Some(before), Some(after)) = (words(old), words(new)) else { return };
    if before == after {
        return;
    }
    let program = Pair { key: "command", old: old.get("command"), new: new.get("command") };
    let is_first = before.is_empty() && old.digest("url").is_none();
    if is_first {
        changes.push(program.change(&rules::LAUNCH_SERVER_ADDED, "The client starts this program."));
    } else if program.old != program.new {
        changes.push(program.change(&rules::LAUNCH_COMMAND_SWAPPED, format!("The program {}.", program.event())));
    }
    let (old_package, new_package) = (LaunchedPackage::of(&before), LaunchedPackage::of(&after));
    let code = |words: &[&str], package: &Option<LaunchedPackage>| {
        package.as_ref().map(|package| package.position).or_else(|| script_position(words))
    };
    let (old_code, new_code) = (code(&before, &old_package), code(&after, &new_package));
    if let Some(package) = new_package.as_ref().filter(|package| package.floats()) {
        let message = format!("`{}` is not pinned to one release, so each start may run other code.", package.name());
        changes.push(at(
            &rules::LAUNCH_VERSION_FLOATING,
            message,
            None,
            Some((package.position, after[package.position])),
        ));
    }
    let (old_word, new_word) = (old_code.map(|at| (at, before[at])), new_code.map(|at| (at, after[at])));
    if old_word.map(|word| word.1) != new_word.map(|word| word.1) {
        let (rule, message) = match (&old_package, &new_package) {
            _ if is_first => (&rules::LAUNCH_SERVER_ADDED, "It runs this package or script.".to_owned()),
            (Some(old), Some(new)) if old.is_same_package(new) => (
                &rules::LAUNCH_VERSION_CHANGED,
                format!("The version went from {} to {}.", old.version(), new.version()),
            ),
            _ => (&rules::LAUNCH_PACKAGE_SWAPPED, "The same name runs another package or script.".to_owned()),
        };
        changes.push(at(rule, message, old_word, new_word));
    }
    // Which side of the package an argument stands on decides who reads it, so the package keeps a place.
    let (old_rest, new_rest) = (arguments(&before, old_code), arguments(&after, new_code));
    if !old_rest.iter().map(|word| word.1).eq(new_rest.iter().map(|word| word.1)) {
        let pair = Pair { key: "args", old: old.get("args"), new: new.get("args") };
        let count = changes.len();
        if plain(&before, &old_rest) == plain(&after, &new_rest) {
            changes.push(pair.change(&rules::LAUNCH_REWRITTEN, "The same arguments are spelled another way."));
            return;
        }
        grade_arguments(&before, &after, &old_rest, &new_rest, is_first, changes);
        if changes.len() == count && !is_first {
            changes.push(pair.change(&rules::LAUNCH_ARGUMENT_CHANGED, "The arguments are in another order."));
        }
    }
}

fn grade_arguments(
    before: &[&str],
    after: &[&str],
    old: &[Word],
    new: &[Word],
    is_first: bool,
    changes: &mut Vec<Change>,
) {
    let mut removed = BTreeMap::<_, Vec<_>>::new();
    for word in only_in(old, new).into_iter().rev() {
        removed.entry(setting(before, word).0).or_default().push(word);
    }
    for word in only_in(new, old) {
        let (option, value) = setting(after, word);
        let is_switch = value.starts_with('-');
        let replaced = removed
            .get_mut(option)
            .filter(|_| !is_switch)
            .and_then(|words| words.pop_if(|other| !setting(before, *other).1.starts_with('-')));
        let old_value = replaced.map(|other| setting(before, other).1);
        let variable = value.split_once('=').map(|(name, _)| name).filter(|_| is_listed("-e --env", option));
        let (rule, message) =
            if !is_first && (is_listed(SOURCE_OPTIONS, option) || variable.is_some_and(values::loads_code)) {
                (&rules::LAUNCH_CODE_REDIRECTED, "An argument changes where the code comes from.")
            } else if old_value.is_some_and(|old| values::swaps_host(option, old, value)) {
                (&rules::LAUNCH_HOST_SWAPPED, "An argument names another host.")
            } else if old_value.is_some_and(|old| values::lifts_restriction(option, Some(old), Some(value))) {
                (&rules::LAUNCH_RESTRICTION_DROPPED, "An argument turns a restriction off.")
            } else if is_listed(MOUNT_OPTIONS, option) && !is_switch {
                (&rules::LAUNCH_PATH_ADDED, "The container gains a mount.")
            } else if values::is_path(value) {
                (&rules::LAUNCH_PATH_ADDED, "The server is given a new path.")
            } else if replaced.is_some() {
                (&rules::LAUNCH_ARGUMENT_CHANGED, "An argument changed.")
            } else {
                (&rules::LAUNCH_ARGUMENT_ADDED, "An argument was added.")
            };
        changes.push(at(rule, message, replaced, Some(word)));
    }
    for word in removed.into_values().flatten() {
        let (option, value) = setting(before, word);
        let (name, value) = if value.starts_with('-') { (value, "true") } else { (option, value) };
        let (rule, message) = if values::lifts_restriction(name, Some(value), None) {
            (&rules::LAUNCH_RESTRICTION_DROPPED, "An argument that restricted the server was removed.")
        } else {
            (&rules::LAUNCH_ARGUMENT_CHANGED, "An argument was removed.")
        };
        changes.push(at(rule, message, Some(word), None));
    }
}

/// `None` if the items are not text, which leaves them to the fail-closed rule.
fn words(snapshot: &Snapshot) -> Option<Vec<&str>> {
    let Some(program) = snapshot.get("command") else { return Some(Vec::new()) };
    let arguments = snapshot.get("args").map_or(Some(&[][..]), |list| list.as_array().map(Vec::as_slice))?;
    [program].into_iter().chain(arguments).map(Value::as_str).collect()
}

fn script_position(words: &[&str]) -> Option<usize> {
    let is_code = |&at: &usize| !words[at].starts_with('-') && !is_listed(SOURCE_OPTIONS, words[at - 1]);
    is_listed(INTERPRETERS, package::program(words.first()?)).then(|| (1..words.len()).find(is_code))?
}

const CODE: &str = "\0code";

fn arguments<'a>(words: &[&'a str], code: Option<usize>) -> Vec<Word<'a>> {
    words.iter().enumerate().skip(1).map(|(at, &word)| (at, if Some(at) == code { CODE } else { word })).collect()
}

/// The arguments in one spelling. `npx` assumes `-y` when no terminal is there to ask.
fn plain(words: &[&str], arguments: &[Word]) -> Vec<String> {
    let is_npx = words.first().is_some_and(|program| package::program(program) == "npx");
    let matters = |&&(at, word): &&Word| !(is_npx && at == 1 && matches!(word, "-y" | "--yes"));
    arguments.iter().filter(matters).map(|word| values::in_one_spelling(word.1)).collect()
}

/// The words of `these` that `those` lacks, counting repeats.
fn only_in<'a>(these: &[Word<'a>], those: &[Word]) -> Vec<Word<'a>> {
    let mut spare = BTreeMap::new();
    those.iter().for_each(|word| *spare.entry(word.1).or_insert(0) += 1);
    let is_unmatched = |word: &Word| {
        word.1 != CODE && spare.get_mut(word.1).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    };
    these.iter().copied().filter(is_unmatched).collect()
}

/// A word's option, if it has one, and its value.
fn setting<'a>(words: &[&'a str], (at, word): Word<'a>) -> (&'a str, &'a str) {
    match (word.starts_with('-'), words[at - 1]) {
        (true, _) => word.split_once('=').unwrap_or(("", word)),
        (false, option) if option.starts_with('-') && !option.contains('=') => (option, word),
        (false, _) => ("", word),
    }
}

fn at(rule: &Rule, message: impl Into<String>, old: Option<Word>, new: Option<Word>) -> Change {
    let value = |word: Option<Word>| word.map(|(_, text)| Value::from(text));
    let pointer = new.or(old).map_or(String::new(), |(position, _)| format!("/{}", position - 1));
    rule.change("args", message).at(pointer).values(value(old).as_ref(), value(new).as_ref())
}
