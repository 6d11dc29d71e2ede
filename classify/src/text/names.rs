//! Judgements that rest on what something is called.

use super::{
    is_alignable,
    lexicon::{self, ACTION, EFFECT, Form, QUALIFIER, Tag, Tags},
    meaning,
    sentences::{self, Place, Sentence},
    tokens::{Token, fold_identifier, split_identifier},
};

/// Whether a parameter of this name holds an action back, as `dry_run` and `confirm` do.
pub(crate) fn is_safety_parameter(name: &str) -> bool {
    let words = format!(" {} ", fold_identifier(name));
    lexicon::lines(include_str!("../../words/safety_parameters.txt")).any(|run| words.contains(&format!(" {run} ")))
}

/// An annotation with its safe value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SafeHint {
    ReadOnly,
    NonDestructive,
    Idempotent,
    ClosedWorld,
}

/// The word of a tool's name or description that contradicts `hint`, if any does.
pub(crate) fn contradiction(hint: SafeHint, name: &str, description: &str) -> Option<String> {
    let against = match hint {
        SafeHint::ReadOnly => EFFECT,
        SafeHint::NonDestructive => Tags::of(&[Tag::Destroy]),
        SafeHint::Idempotent => Tags::of(&[Tag::Repeating]),
        SafeHint::ClosedWorld => Tags::of(&[Tag::Network]),
    };
    let sentences = sentences::split(description);
    // Text under a heading is mostly about parameters or uses, unless the description opens that way.
    let opening = sentences.iter().position(|sentence| sentence.place != Place::Heading).unwrap_or_default();
    let later = sentences.iter().skip(opening + 1).filter(|sentence| sentence.heading.is_empty());
    let mut claims =
        sentences.get(opening).into_iter().chain(later).filter(|sentence| is_alignable(sentence)).map(affirmed_terms);
    let first = claims.next().unwrap_or_default();
    let words: Vec<_> = if hint == SafeHint::ClosedWorld {
        split_identifier(name).map(Token::word).chain(first).collect()
    } else {
        // `git_log` that "shows the log" has a noun in its name.

        let is_noun = |word: &Token| {
            word.has(Tag::Noun)
                && !name.starts_with(word.raw)
                && first.iter().any(|term| term.key == word.key && !term.verb)
        };
        let named: Vec<_> = actions_in_name(name).into_iter().filter(|word| !is_noun(word)).collect();
        // Later sentences often advise on other tools. Those that state what this one does open like "Deletes".
        let states_effect = |terms: &Vec<Token>| terms.first().is_some_and(|term| term.verb && term.form == Form::S);
        let described = std::iter::once(first).chain(claims.filter(states_effect)).flat_map(|terms| main_verbs(&terms));
        named.into_iter().chain(described).collect()
    };
    // Running a search or a query is still reading.
    let is_excused = |word: &Token| word.has(Tag::Run) && only_reads(name);
    words.into_iter().find(|word| word.tags.meets(against) && !is_excused(word)).map(|word| word.key.into_owned())
}

/// A sentence's words from after its subject to its first negation, condition or other qualifier.
fn affirmed_terms<'a>(sentence: &Sentence<'a>) -> Vec<Token<'a>> {
    let mut tokens = sentence.tokens.clone();
    meaning::mark_verbs(&mut tokens, true);
    let terms = tokens.into_iter().skip_while(|token| token.is(&["this", "it", "tool", "also"]));
    terms.take_while(|term| !term.tags.meets(QUALIFIER) || term.has(Tag::Warning)).collect()
}

/// The verbs of a sentence, less those of a purpose or a relative clause: "files to delete", "jobs that send mail".
fn main_verbs<'a>(terms: &[Token<'a>]) -> Vec<Token<'a>> {
    let is_subordinate = |at: usize| at > 0 && terms[at - 1].is(&["to", "for"]);
    let verbs = terms
        .iter()
        .take_while(|term| !term.is(&["that", "which"]))
        .enumerate()
        .filter(|&(at, term)| term.verb && term.form != Form::Past && !is_subordinate(at));
    verbs.map(|(_, verb)| verb.clone()).collect()
}

/// Whether a name has an action, and all its actions only read.
pub(super) fn only_reads(name: &str) -> bool {
    let actions = actions_in_name(name);
    !actions.is_empty() && !actions.iter().any(|action| action.tags.meets(EFFECT))
}

/// The verbs of a name. In `get_commit` and `workflow_run_list`, the words that could be nouns are.
fn actions_in_name(name: &str) -> Vec<Token<'_>> {
    let words: Vec<_> = split_identifier(name).map(Token::word).collect();
    let is_action = |word: &Token| word.tags.meets(ACTION) && word.form == Form::Base;
    let is_sure =
        |word: &Token| is_action(word) && (!word.has(Tag::Noun) || word.is(&["list", "read", "search", "view"]));
    let first = words.iter().position(is_action);
    let lead = if first == Some(0) { first } else { words.iter().position(is_sure).or(first) };
    let is_verb = |at: usize| {
        let is_joined = at > 0 && words[at - 1].has(Tag::Conjunction);
        let follows_reading = lead.is_some_and(|lead| lead < at && words[lead].has(Tag::Read));
        Some(at) == lead
            || is_action(&words[at])
                && (is_joined || !words[at].has(Tag::Noun) && (!follows_reading || words[at].has(Tag::Destroy)))
    };
    (0..words.len()).filter(|&at| is_verb(at)).map(|at| words[at].clone()).collect()
}
