//! Rewrites a sentence into terms, so that wordings with one meaning come out alike. Word order survives.

use std::{borrow::Cow, cmp::Reverse, sync::LazyLock};

use super::{
    lexicon::{self, ACTION, Form, GRAMMAR, Table, Tag},
    tokens::{Shape, Token},
};

struct Wording {
    words: Vec<(Cow<'static, str>, Form)>,
    stands_for: &'static str,
}

const SAYS_NOTHING: &str = "-";
const SAYS_NOTHING_AT_START: &str = "^";

/// Wordings by their first word, longest first.
static SYNONYMS: LazyLock<Table<Cow<str>, Vec<Wording>>> = LazyLock::new(|| {
    let mut index = Table::<_, Vec<_>>::default();
    for (stands_for, rest) in
        lexicon::lines(include_str!("../../words/synonyms.txt")).filter_map(|line| line.split_once(", "))
    {
        for wording in rest.split(", ") {
            let words: Vec<_> = wording.split(' ').map(lexicon::lemma).collect();
            index.entry(words[0].0.clone()).or_default().push(Wording { words, stands_for });
        }
    }
    index.values_mut().for_each(|wordings| wordings.sort_by_key(|wording| Reverse(wording.words.len())));
    index
});

/// The terms of a sentence. `opens_with_verb` is true of a tool's description, and false of a parameter's.
pub(super) fn terms<'a>(tokens: &[Token<'a>], opens_with_verb: bool) -> Vec<Token<'a>> {
    let mut tokens = tokens.to_vec();
    mark_verbs(&mut tokens, opens_with_verb);
    pin_commas(&mut tokens);
    let mut terms = replace_synonyms(&tokens);
    move_condition_last(&mut terms);
    make_active(&mut terms);
    terms.retain(|term| !term.has(Tag::Filler));
    drop_idle_punctuation(&mut terms);
    turn_possessives(&mut terms);
    terms
}

pub(super) fn mark_verbs(tokens: &mut [Token], opens_with_verb: bool) {
    let mut last_verb: Option<usize> = None;
    for at in 0..tokens.len() {
        let (token, previous) = (&tokens[at], at.checked_sub(1).map(|before| &tokens[before]));
        let follows = |keys: &[&str]| previous.is_some_and(|previous| previous.is(keys));
        let is_verb = match previous {
            _ if !token.tags.meets(ACTION) => false,
            _ if token.form == Form::Past => follows(&["be", "not", "never", "ever"]),
            Some(previous) if previous.has(Tag::Determiner) && !follows(&["which"]) => false,
            _ if !token.has(Tag::Noun) => true,
            None => opens_with_verb || tokens.get(1).is_some_and(|next| next.has(Tag::Determiner)),
            // "Reads or writes" and "reads and writes files", but not "shows branches or commits".
            Some(previous) if previous.has(Tag::Conjunction) || previous.shape == Shape::Pause => {
                let has_object = |next: &Token| {
                    next.has(Tag::Determiner) || (next.shape == Shape::Word && !next.tags.meets(GRAMMAR))
                };
                last_verb.is_some_and(|verb| {
                    tokens[verb].form == token.form
                        && (at - verb <= 3 && tokens[verb + 1..at].iter().all(|between| !is_noun(between))
                            || tokens.get(at + 1).is_some_and(has_object))
                })
            }
            Some(previous) => {
                previous.has(Tag::Modal)
                    || previous.has(Tag::Negation)
                    || follows(&["to", "will", "it", "this", "that", "which", "tool", "also", "only", "you"])
                    || tokens.get(at + 1).is_some_and(|next| next.is(&["the", "a", "an"]))
            }
        };
        last_verb = if is_verb { Some(at) } else { last_verb };
        tokens[at].verb = is_verb;
    }
}

/// Makes a literal of each comma that decides what is meant: "files, which are old", or "customer, notes and tags".
fn pin_commas(tokens: &mut [Token]) {
    for at in 1..tokens.len().saturating_sub(1) {
        let (previous, next) = (&tokens[at - 1], &tokens[at + 1]);
        let is_relative = next.is(&["which", "who", "whose"]);
        let parts_nouns = tokens[at].raw == "," && is_noun(previous) && is_noun(next) && !next.has(Tag::Example);
        // "Logs, and backups if old" has a condition on one part.
        let bounds_condition = next.has(Tag::Conjunction) && tokens[at..].iter().any(|later| later.has(Tag::Condition));
        let is_listing = || tokens[at..].iter().any(|later| later.has(Tag::Conjunction));
        if tokens[at].is_punctuation() && (is_relative || bounds_condition || parts_nouns && is_listing()) {
            tokens[at].shape = Shape::Literal;
        }
    }
}

fn replace_synonyms<'a>(mut rest: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut terms = Vec::with_capacity(rest.len());
    while let [first, ..] = rest {
        let fits = |wording: &&Wording| {
            let is_next = |((key, form), token): (&(Cow<str>, Form), &Token)| {
                token.is(&[key]) && (*form == Form::Base || *form == token.form)
            };
            // An action used as a noun has no synonyms: a view is not a return.
            let is_noun = wording.words.len() == 1 && first.has(Tag::Noun) && !first.verb;
            wording.words.len() <= rest.len()
                && wording.words.iter().zip(rest).all(is_next)
                && (terms.is_empty() || wording.stands_for != SAYS_NOTHING_AT_START)
                && !is_noun
        };
        let Some(wording) = SYNONYMS.get(&*first.key).and_then(|wordings| wordings.iter().find(fits)) else {
            terms.push(first.clone());
            rest = &rest[1..];
            continue;
        };
        let (replaced, after) = rest.split_at(wording.words.len());
        if ![SAYS_NOTHING, SAYS_NOTHING_AT_START].contains(&wording.stands_for) {
            let mut term = Token::word(wording.stands_for);
            term.verb = first.verb && term.tags.meets(ACTION);
            if term.form == Form::Base && !term.tags.meets(GRAMMAR) && !term.is(&["default", "irreversible"]) {
                term.form = if term.verb { first.form } else { replaced[replaced.len() - 1].form };
            }
            terms.push(term);
        }
        rest = after;
    }
    terms
}

/// "If A, B" becomes "B if A", unless B has several parts that the condition might not all cover.
fn move_condition_last(terms: &mut [Token]) {
    let Some(comma) = terms.iter().position(|term| term.shape == Shape::Pause) else { return };
    let is_simple = terms[comma + 1..].iter().all(|term| !term.is_punctuation() && !term.has(Tag::Conjunction));
    if is_simple && (terms[0].has(Tag::Condition) || terms[0].is(&["to"])) {
        terms.rotate_left(comma + 1);
    }
}

/// "Files are not deleted" becomes "not delete files". A passive that names its agent stays as it is.
fn make_active(terms: &mut Vec<Token>) {
    let Some(verb) = terms.iter().position(|term| term.verb) else { return };
    let is_auxiliary = |term: &Token| term.has(Tag::Modal) || term.is(&["be", "will", "not", "ever"]);
    let subject = terms[..verb].iter().rposition(|term| !is_auxiliary(term)).map_or(0, |last| last + 1);
    let is_plain = |term: &Token| !term.is_punctuation() && !term.has(Tag::Condition) && !is_auxiliary(term);
    let start = usize::from(terms[0].is(&["not"])).min(subject);
    let has_more = terms[verb..].iter().any(|term| term.is(&["by"]));
    if terms[verb].form == Form::Past && !has_more && terms[start..subject].iter().all(is_plain) {
        terms[verb].form = Form::Base;
        terms[start..=verb].rotate_left(subject - start);
    }
}

/// Punctuation stays where it can decide what a qualifier covers: "No, ask first", or "files, which are old".
fn drop_idle_punctuation(terms: &mut Vec<Token>) {
    let has = |word: &str| terms.iter().any(|term| term.is(&[word]));
    let is_bounded =
        terms.iter().any(|term| term.has(Tag::Negation) || term.has(Tag::Limit)) || (has("and") && has("or"));
    let matters: Vec<bool> = (0..terms.len())
        .map(|at| match terms.get(at + 1) {
            _ if !terms[at].is_punctuation() => true,
            None => false,
            Some(next) if next.has(Tag::Conjunction) || next.has(Tag::Condition) => false,
            Some(next) => at > 0 && (is_bounded || next.is(&["that"]) || (next.is_value() && terms[at - 1].is_value())),
        })
        .collect();
    let mut matters = matters.into_iter();
    terms.retain(|_| matters.next().unwrap_or(true));
}

pub(super) fn is_noun(term: &Token) -> bool {
    term.shape == Shape::Word
        && !term.verb
        && (!term.tags.meets(GRAMMAR) || term.has(Tag::Pointer) || term.is(&["your"]))
}

/// "Name of branch" becomes "branch name". "Number of pages" stays, since it is no page number.
fn turn_possessives(terms: &mut Vec<Token>) {
    for at in (1..terms.len()).rev() {
        if terms[at].is(&["of"]) {
            let before = terms[..at].iter().rev().take_while(|term| is_noun(term)).count();
            let after = terms[at + 1..].iter().take_while(|term| is_noun(term)).count();
            if before > 0 && after > 0 && terms[at + after].form != Form::S {
                terms.remove(at);
                terms[at - before..at + after].rotate_left(before);
            }
        }
    }
}
