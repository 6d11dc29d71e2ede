//! The word lists in `words/`, read on first use.

use std::{borrow::Cow, collections::HashMap, sync::LazyLock};

use foldhash::fast::FixedState;

/// Only our own lists fill these, so a quick hash is safe.
pub(super) type Table<K, V> = HashMap<K, V, FixedState>;

macro_rules! tags {
    ($($name:ident)*) => {
        /// A section of a word list. The lists say what each means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Tag { $($name),* }
        const TAG_NAMES: &[(&str, Tag)] = &[$((stringify!($name), Tag::$name)),*];
    };
}

tags! {
    Filler Negation Limit Exception Condition Modal Widening Conjunction Preposition Backward Determiner Pointer Empty
    Example Read Change Destroy Send Run Repeating Noun Network Tell Gather Safeguard Warning Secret Sensitive
    SecretFile Person Neutral Argument Plain Product Common
}

/// A set of tags. A word that no list holds has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tags(u64);

impl Tags {
    pub(super) const fn of(mut tags: &[Tag]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = tags {
            bits |= 1 << *first as u64;
            tags = rest;
        }
        Self(bits)
    }

    pub(super) fn named(name: &str) -> Self {
        Self::of(&[TAG_NAMES.iter().find(|(known, _)| *known == name).expect("the lists use known tags").1])
    }

    pub(super) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Actions that leave something different.
pub(super) const EFFECT: Tags = Tags::of(&[Tag::Change, Tag::Destroy, Tag::Send, Tag::Run]);
pub(super) const ACTION: Tags = EFFECT.with(Tags::of(&[Tag::Read]));
/// Words that bound, deny or qualify what the rest of their sentence says.
pub(super) const QUALIFIER: Tags =
    Tags::of(&[Tag::Negation, Tag::Limit, Tag::Exception, Tag::Condition, Tag::Modal, Tag::Warning]);
pub(super) const GRAMMAR: Tags =
    QUALIFIER.with(Tags::of(&[Tag::Filler, Tag::Conjunction, Tag::Preposition, Tag::Determiner]));
pub(super) const DELICATE: Tags = Tags::of(&[Tag::Safeguard, Tag::Secret, Tag::Sensitive, Tag::Widening]);

/// How a word is inflected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Base,
    /// A plural or a third person.
    S,
    Past,
    Ing,
}

/// The lines of a list, without comments and blanks.
pub(super) fn lines(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The name in a `[Section]` line.
pub(super) fn section(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']')
}

const OPPOSITES: &str = include_str!("../../words/opposites.txt");

static WORDS: LazyLock<Table<&str, Tags>> = LazyLock::new(|| {
    let lists = [
        include_str!("../../words/grammar.txt"),
        include_str!("../../words/actions.txt"),
        include_str!("../../words/caution.txt"),
        include_str!("../../words/neutral.txt"),
        include_str!("../../words/products.txt"),
        include_str!("../../words/common.txt"),
        // Read as more of the common words, so that no opposite passes as a typo.
        OPPOSITES,
    ];
    let mut words = Table::<_, Tags>::with_capacity_and_hasher(3000, FixedState::default());
    let mut current = Tags::default();
    for line in lists.into_iter().flat_map(lines) {
        if let Some(name) = section(line) {
            current = Tags::named(name);
            continue;
        }
        for word in line.split_ascii_whitespace() {
            let tags = words.entry(word).or_default();
            *tags = tags.with(current);
        }
    }
    words
});

static IRREGULAR: LazyLock<Table<&str, (&str, Form)>> = LazyLock::new(|| {
    let mut forms = Table::default();
    for (base, rest) in lines(include_str!("../../words/irregular.txt")).filter_map(|line| line.split_once(' ')) {
        for word in rest.split(' ') {
            let form = match word.as_bytes().last() {
                Some(b'+') => Form::S,
                Some(b'*') => Form::Past,
                _ => Form::Base,
            };
            forms.insert(word.trim_end_matches(['+', '*']), (base, form));
        }
    }
    forms
});

/// The tags of a word exactly as it is listed.
pub(super) fn tags(word: &str) -> Tags {
    WORDS.get(word).copied().unwrap_or_default()
}

/// The base form of a lower-case word. An ending comes off only if a listed word is left, or if it is a plain plural.
pub(super) fn lemma(word: &str) -> (Cow<'static, str>, Form) {
    if let Some(&(base, form)) = IRREGULAR.get(word) {
        return (base.into(), form);
    }
    const ENDINGS: [(&str, &str, Form); 9] = [
        ("", "", Form::Base),
        ("s", "", Form::S),
        ("es", "", Form::S),
        ("ies", "y", Form::S),
        ("ed", "e", Form::Past),
        ("ed", "", Form::Past),
        ("ied", "y", Form::Past),
        ("ing", "e", Form::Ing),
        ("ing", "", Form::Ing),
    ];
    for (ending, restored, form) in ENDINGS {
        let Some(stem) = word.strip_suffix(ending).filter(|stem| ending.is_empty() || stem.len() >= 2) else {
            continue;
        };
        let found = match stem.as_bytes() {
            _ if !restored.is_empty() => listed(&format!("{stem}{restored}")),
            [.., left, right] if left == right && right.is_ascii() && matches!(form, Form::Past | Form::Ing) => {
                listed(stem).or_else(|| listed(&stem[..stem.len() - 1]))
            }
            _ => listed(stem),
        };
        // Grammar words do not inflect: `buts` and `ins` are other words.
        if let Some(base) = found.filter(|base| form == Form::Base || base.len() > 3 || !tags(base).meets(GRAMMAR)) {
            return (base.into(), form);
        }
    }
    match word.strip_suffix('s') {
        Some(stem) if stem.len() > 3 && !stem.ends_with(['s', 'u', 'i']) => (stem.to_owned().into(), Form::S),
        _ => (word.to_owned().into(), Form::Base),
    }
}

/// The listed spelling of `word`, which may be spelled the British way.
fn listed(word: &str) -> Option<&'static str> {
    let find = |word: &str| WORDS.get_key_value(word).map(|(&listed, _)| listed);
    find(word).or_else(|| {
        let (stem, american) = [("isation", "ization"), ("ise", "ize"), ("our", "or")]
            .into_iter()
            .find_map(|(british, american)| Some((word.strip_suffix(british)?, american)))?;
        find(&format!("{stem}{american}")).filter(|_| stem.len() >= 3)
    })
}

/// Whether one base form rules the other out.
pub(super) fn are_opposites(left: &str, right: &str) -> bool {
    let negates = |long: &str, short: &str| {
        let prefix = long.strip_suffix(short).filter(|_| short.len() > 3);
        prefix.is_some_and(|prefix| ["un", "in", "im", "ir", "dis", "de", "non"].contains(&prefix))
    };
    let holds = |line: &str, word: &str| line.split(' ').any(|listed| listed == word);
    left != right
        && (negates(left, right)
            || negates(right, left)
            || lines(OPPOSITES).any(|line| holds(line, left) && holds(line, right)))
}
