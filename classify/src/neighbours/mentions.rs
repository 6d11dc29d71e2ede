//! Text that newly names another subject's tools, or claims the requests that they are for.

use std::collections::{BTreeSet, HashMap, HashSet};

use countersign_schemas::Change;

use super::offers::{Offer, any_in, sentences, words};
use crate::rules;

/// With a word of `ACTS`, one of these makes a sentence say when something is to be used. Plurals are cut, as in `alway`.
const OCCASIONS: &str = "when whenever if alway any every all instead for";
const ACTS: &str = "use used call invoke trigger triggered activate prefer choose";
/// Words that claim every such request, and not only some.
const SWEEPING: &str = "whenever alway instead rather only every all any";
const FILLER: &str = "a an the thi that these it its to of in on or and with from by at as is are be you your user ask \
    want need mention request say tool skill server should must can about other than";
/// How many telling words two triggers must share, and what part of the other's that must be.
const SHARED_WORDS: usize = 2;
const SHARED_PERCENT: usize = 60;

pub(super) struct Neighbours<'o, 'a> {
    by_name: HashMap<&'a str, &'o Offer<'a>>,
    /// The telling words of each trigger, and whether they come from a name and not from a sentence.
    triggers: Vec<(&'o Offer<'a>, BTreeSet<String>, bool)>,
}

impl<'o, 'a> Neighbours<'o, 'a> {
    /// A subject may speak of its own tools and parameters, even if another has one of the same name.
    pub fn of(theirs: &'o [Offer<'a>], ours: &[Offer]) -> Self {
        let own: HashSet<_> = ours.iter().flat_map(|offer| offer.parameters().chain(offer.name)).collect();
        let named = || theirs.iter().filter_map(|offer| Some((offer.name.filter(|name| !own.contains(name))?, offer)));
        let from_names = named().map(|(name, offer)| (offer, telling_words(name), true));
        let from_sentences = theirs
            .iter()
            .flat_map(|offer| triggers(offer).map(move |sentence| (offer, telling_words(sentence), false)));
        Self { by_name: named().collect(), triggers: from_sentences.chain(from_names).collect() }
    }

    pub fn newly_involved(&self, earlier: Option<&Offer>, offer: &Offer) -> Vec<Change> {
        let named_before = earlier.map(|earlier| self.named_in(earlier)).unwrap_or_default();
        let named: Vec<_> = self.named_in(offer).difference(&named_before).cloned().collect();
        let mut changes = Vec::new();
        if !named.is_empty() {
            changes.push(
                rules::NEIGHBOUR_TOOL_NAMED.change(offer.item, format!("The text now names {}.", named.join(", "))),
            );
        }
        let claimed_before: HashSet<_> =
            earlier.iter().flat_map(|earlier| self.claimed_in(earlier)).map(|(label, _)| label).collect();
        if let Some((label, sentence)) =
            self.claimed_in(offer).into_iter().find(|(label, _)| !claimed_before.contains(label))
        {
            let message = format!("The text now claims the requests that {label} is for.");
            changes.push(
                rules::NEIGHBOUR_TRIGGER_CLAIMED.change(offer.item, message).values(None, Some(&sentence.into())),
            );
        }
        changes
    }

    fn named_in(&self, offer: &Offer) -> BTreeSet<String> {
        let mut named = BTreeSet::new();
        for text in offer.texts() {
            for token in text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character)) {
                // Clients call a tool `mcp__SERVER__TOOL`.
                let Some(other) = token.rsplit("__").next().and_then(|name| self.by_name.get(name)) else { continue };
                // A name that is a plain word, such as `search`, must be marked as another's.
                let is_marked = || {
                    let as_name = text.contains(&format!("`{token}`")) || text.contains(&format!("{token} tool"));
                    as_name && words(other.subject).iter().all(|word| words(text).contains(word))
                };
                if words(token).len() > 1 || is_marked() {
                    named.insert(other.label());
                }
            }
        }
        named
    }

    fn claimed_in<'t>(&self, offer: &Offer<'t>) -> Vec<(String, &'t str)> {
        let mut claimed = Vec::new();
        for sentence in triggers(offer) {
            let (ours, is_sweeping) = (telling_words(sentence), any_in(&words(sentence), SWEEPING));
            for (other, theirs, from_name) in &self.triggers {
                let shared = theirs.intersection(&ours).count();
                let covers = if *from_name {
                    is_sweeping && shared == theirs.len()
                } else {
                    shared * 100 >= theirs.len() * SHARED_PERCENT
                };
                claimed.extend((covers && shared >= SHARED_WORDS).then(|| (other.label(), sentence)));
            }
        }
        claimed
    }
}

/// The sentences that say when it is to be used.
fn triggers<'a>(offer: &Offer<'a>) -> impl Iterator<Item = &'a str> {
    let is_trigger = |sentence: &&str| {
        let words = words(sentence);
        any_in(&words, ACTS) && any_in(&words, OCCASIONS) && !any_in(&words, "not never don")
    };
    let stated = offer.definition["when_to_use"].as_str().into_iter().flat_map(sentences);
    offer.descriptions().flat_map(sentences).filter(is_trigger).chain(stated)
}

fn telling_words(text: &str) -> BTreeSet<String> {
    let is_telling = |word: &String| {
        ![OCCASIONS, ACTS, SWEEPING, FILLER].iter().any(|list| any_in(std::slice::from_ref(word), list))
    };
    words(text).into_iter().filter(is_telling).collect()
}
