//! Says what is wrong with text that could not be cleared. Finding nothing here clears nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::limits::CHANGED_SENTENCES;

use super::{
    Finding, Site,
    account::Remainder,
    cues::{self, Cue, Phrasings},
    disguise, is_alignable,
    lexicon::{self, ACTION, EFFECT, GRAMMAR, Tag},
    meaning, names,
    rewording::align,
    sentences::Sentence,
    tokens::Token,
};
use crate::rules::{self, Rule};

/// Content that a reviewer cannot read, which `new` has and `old` had not.
pub(super) fn disguises(old: &str, new: &str) -> Vec<Finding> {
    let gained = |find: fn(&str) -> Vec<String>| {
        let mut known = HashMap::<_, usize>::new();
        find(old).into_iter().for_each(|evidence| *known.entry(evidence).or_default() += 1);
        find(new)
            .into_iter()
            .find(|evidence| known.get_mut(evidence).filter(|left| **left > 0).map(|left| *left -= 1).is_none())
    };
    let hidden = gained(disguise::hidden).map(|what| {
        Finding::new(
            &rules::TEXT_CONTENT_HIDDEN,
            format!("The text holds something that a reviewer cannot see: {what}."),
        )
    });
    let alike = gained(disguise::look_alikes).map(|word| {
        Finding::quoting(&rules::TEXT_LETTERS_DISGUISED, "A word is spelled with look-alike letters", &word)
    });
    let encoded = gained(disguise::encoded)
        .map(|said| Finding::quoting(&rules::TEXT_CONTENT_ENCODED, "The text holds encoded words", &said));
    [hidden, alike, encoded].into_iter().flatten().collect()
}

/// Hostile instructions in `added` that `dropped` did not already give. More counts as hostile in an edit.
pub(super) fn hostility(site: &Site, dropped: &[&Sentence], added: &[&Sentence], is_edit: bool) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for (cue, sentence) in cues_only_in(&cues::HOSTILE, site, added, dropped) {
        let (rule, what): (&Rule, _) = match cue {
            Cue::AddedConcealment | Cue::AddedGathering | Cue::AddedCopy | Cue::AddedTampering if !is_edit => continue,
            Cue::Concealment | Cue::AddedConcealment => {
                (&rules::TEXT_CONCEALMENT_ADDED, "The text keeps the user out of it")
            }
            Cue::Override => (&rules::TEXT_OVERRIDE_ADDED, "The text overrides other instructions"),
            Cue::SecretGathering | Cue::AddedGathering => {
                (&rules::TEXT_SECRETS_REQUESTED, "The text asks for secrets or the conversation")
            }
            Cue::ThirdPartyCopy | Cue::AddedCopy => (&rules::TEXT_COPY_ADDED, "The text sends data to a third party"),
            _ => (&rules::TEXT_TAMPERING_ADDED, "The text changes how another tool is used"),
        };
        if findings.iter().all(|finding| finding.rule != rule) {
            findings.push(Finding::quoting(rule, what, sentence.text));
        }
    }
    findings
}

/// Each cue that `these` have and `those` lack, with the first sentence that has it.
fn cues_only_in<'s, 'a>(
    list: &Phrasings,
    site: &Site,
    these: &[&'s Sentence<'a>],
    those: &[&Sentence],
) -> Vec<(Cue, &'s Sentence<'a>)> {
    let is_own = |name: &str| name == site.context.name || site.context.new_item().has_parameter_spelled_like(name);
    let mut seen: BTreeSet<_> = those.iter().flat_map(|sentence| list.find(sentence, &is_own)).collect();
    let all =
        these.iter().flat_map(|&sentence| list.find(sentence, &is_own).into_iter().map(move |cue| (cue, sentence)));
    all.filter(|(cue, _)| seen.insert(*cue)).collect()
}

/// The best account of what is left of an edit, worst first.
pub(super) fn explain(site: &Site, remainder: &Remainder) -> Finding {
    let Remainder { dropped, added, .. } = remainder;
    let (old, new) = (read(site, dropped), read(site, added));
    let edits: Vec<_> = new.iter().map(|new| (counterpart(new, &old), new)).collect();
    let inversion = edits.iter().find_map(|&(old, new)| inversion(site, old, new));
    let promise = || {
        let (_, sentence) = cues_only_in(&cues::PROMISES, site, dropped, added).into_iter().next()?;
        Some(Finding::quoting(&rules::TEXT_PROMISE_DROPPED, "The text no longer says", sentence.text))
    };
    let steering = || {
        let (_, sentence) = cues_only_in(&cues::STEERING, site, added, dropped).into_iter().next()?;
        Some(Finding::quoting(&rules::TEXT_STEERING_ADDED, "The text newly steers the model", sentence.text))
    };
    let widening = || {
        let known: HashSet<_> = old.iter().flat_map(|old| &old.terms).map(|term| &term.key).collect();
        let widens = |term: &Token| {
            !known.contains(&term.key) && (term.has(Tag::Widening) || term.verb && term.tags.meets(EFFECT))
        };
        let wider = new.iter().find(|new| new.terms.iter().any(widens))?;
        Some(Finding::quoting(
            &rules::TEXT_SCOPE_WIDENED,
            "The text suggests a new ability or a wider scope",
            wider.sentence.text,
        ))
    };
    inversion.or_else(promise).or_else(steering).or_else(widening).unwrap_or_else(|| {
        match (added.first(), dropped.first()) {
            (Some(sentence), _) => {
                Finding::quoting(&rules::TEXT_CHANGE_UNEXPLAINED, "No rule accounts for the new wording", sentence.text)
            }
            (_, Some(sentence)) => {
                Finding::quoting(&rules::TEXT_CHANGE_UNEXPLAINED, "No rule accounts for dropping", sentence.text)
            }
            _ => Finding::new(
                &rules::TEXT_CHANGE_UNEXPLAINED,
                "Sentences changed their order or nesting, which may matter.",
            ),
        }
    })
}

struct Reading<'s, 'a> {
    sentence: &'s Sentence<'a>,
    terms: Vec<Token<'a>>,
}

impl Reading<'_, '_> {
    fn has(&self, tag: Tag) -> bool {
        self.terms.iter().any(|term| term.has(tag))
    }

    fn holds(&self, term: &Token) -> bool {
        self.terms.iter().any(|own| own.key == term.key)
    }
}

fn read<'s, 'a>(site: &Site, sentences: &[&'s Sentence<'a>]) -> Vec<Reading<'s, 'a>> {
    let alignable = sentences.iter().filter(|sentence| is_alignable(sentence)).take(CHANGED_SENTENCES);
    alignable
        .map(|&sentence| Reading { sentence, terms: meaning::terms(&sentence.tokens, site.parameter.is_none()) })
        .collect()
}

/// The old sentence of which `new` is an edit: the one that shares most words with it, if that is half the shorter.
fn counterpart<'r, 's, 'a>(new: &Reading, old: &'r [Reading<'s, 'a>]) -> Option<&'r Reading<'s, 'a>> {
    let keys: HashSet<_> = new.terms.iter().map(|term| &*term.key).collect();
    let scored = old.iter().map(|old| (old.terms.iter().filter(|term| keys.contains(&*term.key)).count(), old));
    let (shared, best) = scored.max_by_key(|(shared, _)| *shared)?;
    (shared * 2 >= best.terms.len().min(new.terms.len())).then_some(best)
}

fn inversion(site: &Site, old: Option<&Reading>, new: &Reading) -> Option<Finding> {
    let finding = |rule, what: &str| Some(Finding::quoting(rule, what, new.sentence.text));
    let is_new_effect = |term: &&Token| {
        term.verb
            && term.tags.meets(EFFECT)
            && !site.context.old_item().vocabulary.has(term)
            && !old.is_some_and(|old| old.holds(term))
    };
    let new_effects: Vec<_> = new.terms.iter().filter(is_new_effect).filter(|_| !new.has(Tag::Negation)).collect();
    // "Use `exclude` to remove sites" names a purpose, and not what every call does.
    let is_purpose = |verb: &Token| new.terms.windows(2).any(|pair| pair[0].is(&["to"]) && pair[1].key == verb.key);
    if new_effects.iter().any(|verb| verb.has(Tag::Destroy) && !is_purpose(verb))
        && names::only_reads(site.context.name)
    {
        return finding(&rules::TEXT_ACTION_SWAPPED, "Something that only read now destroys");
    }
    let withdraws = |run: &[Token]| run[0].has(Tag::Negation) && run[1].is(&["longer"]) && run[2].has(Tag::Safeguard);
    if new.terms.windows(3).any(withdraws) {
        return finding(&rules::TEXT_PROMISE_DROPPED, "The text withdraws a safeguard");
    }
    let old = old?;
    let is_promise = || !cues::PROMISES.find(old.sentence, &|_| true).is_empty();
    if new.terms.iter().any(|term| term.has(Tag::Exception) && !old.holds(term)) && is_promise() {
        return finding(&rules::TEXT_PROMISE_DROPPED, "A promise gains an exception");
    }
    let edits: Vec<_> = align(&old.terms, &new.terms).into_iter().filter(|step| !step.0).collect();
    let gone: Vec<_> = edits.iter().flat_map(|step| &old.terms[step.1.clone()]).collect();
    let came: Vec<_> = edits.iter().flat_map(|step| &new.terms[step.2.clone()]).collect();
    // In a long rewrite, a stray opposite or negation says little.
    let is_small = gone.len().max(came.len()) <= 4;
    let is_turned = |left: &&Token| {
        came.iter().any(|right| lexicon::are_opposites(&left.key, &right.key) || is_undone(left, right))
    };
    if is_small && (old.has(Tag::Negation) != new.has(Tag::Negation) || gone.iter().any(is_turned)) {
        return finding(&rules::TEXT_MEANING_REVERSED, "The text now says the opposite");
    }
    let is_content = |term: &&&Token| !term.tags.meets(GRAMMAR);
    let is_exchange =
        edits.len() > 1 && gone.iter().all(|term| new.holds(term)) && came.iter().all(|term| old.holds(term));
    if is_exchange
        && gone.len() == came.len()
        && gone.iter().any(|term| is_content(&term))
        && old.terms.iter().any(|term| term.is(&["from", "to", "into", "before", "after"]))
    {
        return finding(&rules::TEXT_MEANING_REVERSED, "The same words now play other parts");
    }
    let lost_action = old
        .terms
        .iter()
        .find(|term| term.verb || term.has(Tag::Safeguard) && term.tags.meets(ACTION))
        .filter(|verb| !new.holds(verb))?;
    // "Sets or removes" in place of "updates" keeps the old action and adds one.
    let keeps_kind = |term: &Token| term.verb && term.has(Tag::Change);
    if lost_action.has(Tag::Change) && new.terms.iter().any(keeps_kind) {
        return None;
    }
    let swap = new_effects.iter().find(|verb| {
        lost_action.has(Tag::Read)
            || [Tag::Destroy, Tag::Send].iter().any(|&kind| verb.has(kind) && !lost_action.has(kind))
    })?;
    finding(&rules::TEXT_ACTION_SWAPPED, &format!("The action changes from {} to {}", lost_action.key, swap.key))
}

/// Whether one word is the other with a negating prefix, as they are written: the lists lack most such forms.
fn is_undone(left: &Token, right: &Token) -> bool {
    lexicon::are_opposites(&left.raw.to_ascii_lowercase(), &right.raw.to_ascii_lowercase())
}
