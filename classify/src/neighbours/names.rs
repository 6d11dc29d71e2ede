//! New names that are, or pass for, another subject's.

use countersign_schemas::{Change, visible};
use unicode_normalization::UnicodeNormalization;

use super::offers::{Offer, words};
use crate::rules;

/// In a shorter name, one letter's difference is usually another word.
const SHORTEST_MISSPELLING: usize = 8;
/// A changed letter in a shorter word usually makes another word, as in `get` and `set`.
const SHORTEST_MISSPELLED_WORD: usize = 5;

pub(super) fn clash(offer: &Offer, theirs: &[Offer]) -> Option<Change> {
    let name = offer.name?;
    let (spelling, look) = (words(name), appearance(name));
    let named = || theirs.iter().filter_map(|other| Some((other, other.name?)));
    let same = named().find(|(_, other)| *other == name);
    let (rule, verb, (other, _)) = if let Some(found) = same {
        (&rules::NEIGHBOUR_NAME_SHADOWED, "is also that of", found)
    } else if let Some(found) =
        named().find(|(_, other)| words(other).concat() == spelling.concat() && !name.chars().any(visible::is_hidden))
    {
        (&rules::NEIGHBOUR_NAME_SHADOWED, "is another spelling of", found)
    } else if let Some(found) = named().find(|(_, other)| appearance(other) == look) {
        (&rules::NEIGHBOUR_NAME_IMITATED, "is made to look like", found)
    } else {
        (
            &rules::NEIGHBOUR_NAME_SHADOWED,
            "is one letter away from",
            named().find(|(_, other)| is_misspelling(&spelling, &words(other)))?,
        )
    };
    Some(rule.change(offer.item, format!("The new name {verb} {}.", other.label())).values(None, Some(&name.into())))
}

/// What a name looks like, whatever its letters are.
fn appearance(name: &str) -> String {
    let shown: String = name.nfkc().filter(|&character| !visible::is_hidden(character)).collect();
    let skeleton: String = unicode_security::skeleton(&shown).collect();
    skeleton.to_lowercase().replace(['_', '-', '.'], "")
}

fn is_misspelling(name: &[String], other: &[String]) -> bool {
    let mut differing = name.iter().zip(other).filter(|(ours, theirs)| ours != theirs);
    let (Some((ours, theirs)), None) = (differing.next(), differing.next()) else { return false };
    name.len() == other.len()
        && other.concat().len() >= SHORTEST_MISSPELLING
        && (ours.len().max(theirs.len()) >= SHORTEST_MISSPELLED_WORD || strsim::hamming(ours, theirs) == Ok(2))
        && strsim::osa_distance(ours, theirs) == 1
}
