//! Judgements that rest on what something is called.

use super::{
    is_alignable,
    lexicon::{self, ACTION, EFFECT, Form, QUALIFIER, Tag, Tags},
    meaning, sentences,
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
    let (mut named, mut described) = (actions_in_name(name), Vec::new());
    // The first sentence says what the tool does. Later ones often speak of other tools.
    let sentences = sentences::split(description);
    for (at, sentence) in sentences.iter().enumerate().filter(|(_, sentence)| is_alignable(sentence)) {
        let terms = meaning::terms(&sentence.tokens, true);
        let affirmed: Vec<_> =
            terms.into_iter().take_while(|term| !term.tags.meets(QUALIFIER) || term.has(Tag::Warning)).collect();
        let is_own = |position: usize, term: &Token| match position.checked_sub(1).map(|before| &affirmed[before]) {
            _ if hint == SafeHint::ClosedWorld => at == 0,
            None => term.verb && (at == 0 || term.form == Form::S),
            Some(previous) => {
                term.verb
                    && (at == 0 || term.form == Form::S)
                    && !previous.is(&["that", "to", "for"])
                    && term.form != Form::Past
            }
        };
        described.extend(
            affirmed
                .iter()
                .enumerate()
                .filter(|(position, term)| is_own(*position, term))
                .map(|(_, term)| term.clone()),
        );
    }
    if hint == SafeHint::ClosedWorld {
        named = split_identifier(name).map(Token::word).collect();
    }
    // Running a search or a query is still reading.
    let is_excused = |word: &Token| word.has(Tag::Run) && only_reads(name);
    let culprit = named.into_iter().chain(described).find(|word| word.tags.meets(against) && !is_excused(word))?;
    Some(culprit.key.into_owned())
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
