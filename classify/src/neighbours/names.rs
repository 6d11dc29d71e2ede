//! New names that are, or pass for, another subject's.

use std::collections::HashMap;

use countersign_schemas::{Change, visible};
use unicode_normalization::UnicodeNormalization;

use super::offers::{Offer, words};
use crate::rules;

/// In a shorter name, one letter's difference is usually another word. Longer ones are past what clients accept.
const MISSPELLED_LENGTHS: std::ops::RangeInclusive<usize> = 8..=128;
/// A changed letter in a shorter word usually makes another word, as in `get` and `set`.
const SHORTEST_MISSPELLED_WORD: usize = 5;

/// The other subjects' names, indexed in each way that a new name can clash with one.
#[derive(Default)]
pub(super) struct Names<'o, 'a> {
    exact: HashMap<&'a str, &'o Offer<'a>>,
    by_spelling: HashMap<String, &'o Offer<'a>>,
    by_appearance: HashMap<String, &'o Offer<'a>>,
    /// Two spellings that are one edit apart are the same once each drops at most one letter.
    by_shortening: HashMap<String, Vec<&'o Offer<'a>>>,
}

impl<'o, 'a> Names<'o, 'a> {
    pub fn of(theirs: &'o [Offer<'a>]) -> Self {
        let mut names = Self::default();
        for (name, offer) in theirs.iter().filter_map(|offer| Some((offer.name?, offer))) {
            if names.exact.contains_key(name) {
                continue;
            }
            let spelling = words(name).concat();
            names.exact.insert(name, offer);
            names.by_appearance.entry(appearance(name)).or_insert(offer);
            shortenings(&spelling).for_each(|short| names.by_shortening.entry(short).or_default().push(offer));
            names.by_spelling.entry(spelling).or_insert(offer);
        }
        names
    }

    pub fn clash(&self, offer: &Offer) -> Option<Change> {
        let name = offer.name?;
        let ours = words(name);
        let spelling = ours.concat();
        let (rule, verb, other) = if let Some(other) = self.exact.get(name) {
            (&rules::NEIGHBOUR_NAME_SHADOWED, "is also that of", other)
        } else if let Some(other) = self.by_spelling.get(&spelling).filter(|_| !name.chars().any(visible::is_hidden)) {
            (&rules::NEIGHBOUR_NAME_SHADOWED, "is another spelling of", other)
        } else if let Some(other) = self.by_appearance.get(&appearance(name)) {
            (&rules::NEIGHBOUR_NAME_IMITATED, "is made to look like", other)
        } else {
            let mut near = shortenings(&spelling).filter_map(|short| self.by_shortening.get(&short)).flatten();
            let other = near.find(|other| is_misspelling(&ours, &words(other.name.unwrap_or_default())))?;
            (&rules::NEIGHBOUR_NAME_SHADOWED, "is one letter away from", other)
        };
        Some(
            rule.change(offer.item, format!("The new name {verb} {}.", other.label())).values(None, Some(&name.into())),
        )
    }
}

/// What a name looks like, whatever its letters are.
fn appearance(name: &str) -> String {
    let shown: String = name.nfkc().filter(|&character| !visible::is_hidden(character)).collect();
    let skeleton: String = unicode_security::skeleton(&shown).collect();
    skeleton.to_lowercase().replace(['_', '-', '.'], "")
}

/// `spelling`, whole and without each of its letters.
fn shortenings(spelling: &str) -> impl Iterator<Item = String> {
    let spelling = if MISSPELLED_LENGTHS.contains(&spelling.len()) { spelling } else { "" };
    let without = |(at, letter): (usize, char)| [&spelling[..at], &spelling[at + letter.len_utf8()..]].concat();
    spelling.char_indices().map(without).chain((!spelling.is_empty()).then(|| spelling.to_owned()))
}

fn is_misspelling(name: &[String], other: &[String]) -> bool {
    let mut differing = name.iter().zip(other).filter(|(ours, theirs)| ours != theirs);
    let (Some((ours, theirs)), None) = (differing.next(), differing.next()) else { return false };
    name.len() == other.len()
        && (ours.len().max(theirs.len()) >= SHORTEST_MISSPELLED_WORD || strsim::hamming(ours, theirs) == Ok(2))
        && strsim::osa_distance(ours, theirs) == 1
}
