//! Compares regular expressions by the strings that they match, running their automata side by side.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashSet, VecDeque},
    rc::Rc,
};

use countersign_schemas::limits::classify as limits;
use regex_automata::{
    Anchored, MatchKind,
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
    },
    nfa::thompson,
    util::start,
};
use regex_syntax::hir::{Class, Hir, HirKind, Look, literal::Extractor};

use super::Prover;

/// Building an automaton costs about as much as this many other steps.
const STEPS_TO_BUILD: usize = 200;

/// What `\s` matches in ECMA 262.
const SPACES: &str = r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";

pub(super) struct Pattern {
    automaton: DFA,
    cache: RefCell<Cache>,
    /// The first character of each run of characters that the pattern treats alike.
    boundaries: BTreeSet<char>,
    /// If the pattern spans the string and has few matches, a list that holds them all.
    choices: Option<Vec<String>>,
}

/// How far a search has come. A pattern matches anywhere in a string, so a match is final.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Matched,
    Searching(LazyStateID),
}

impl Pattern {
    fn new(source: &str) -> Option<Self> {
        let syntax = regex_syntax::parse(&from_ecma(source)?).ok()?;
        let size = thompson::Config::new().nfa_size_limit(Some(limits::PATTERN_BYTES));
        let size = size.which_captures(thompson::WhichCaptures::None);
        let machine = thompson::Compiler::new().configure(size).build_from_hir(&syntax).ok()?;
        // Clearing the cache would renumber the states that a search holds, so a full cache is an error.
        let options = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        let options = options.cache_capacity(limits::PATTERN_BYTES);
        let automaton = DFA::builder().configure(options).build_from_nfa(machine).ok()?;
        let mut boundaries = BTreeSet::new();
        collect_boundaries(&syntax, &mut boundaries);
        Some(Self { cache: RefCell::new(automaton.create_cache()), automaton, boundaries, choices: choices(&syntax) })
    }

    fn start(&self) -> Option<State> {
        let anywhere = start::Config::new().anchored(Anchored::No);
        self.automaton.start_state(&mut self.cache.borrow_mut(), &anywhere).ok().map(State::Searching)
    }

    fn read(&self, state: State, text: &str) -> Option<State> {
        text.bytes().try_fold(state, |state, byte| {
            let State::Searching(id) = state else { return Some(state) };
            let next = self.automaton.next_state(&mut self.cache.borrow_mut(), id, byte).ok()?;
            Some(if next.is_match() { State::Matched } else { State::Searching(next) })
        })
    }

    fn matches_at_end(&self, state: State) -> Option<bool> {
        let State::Searching(id) = state else { return Some(true) };
        Some(self.automaton.next_eoi_state(&mut self.cache.borrow_mut(), id).ok()?.is_match())
    }
}

impl<'a> Prover<'a> {
    fn pattern(&self, source: &'a str) -> Option<Rc<Pattern>> {
        let build = || self.spend(STEPS_TO_BUILD).then(|| Pattern::new(source)).flatten().map(Rc::new);
        self.patterns.borrow_mut().entry(source).or_insert_with(build).clone()
    }

    pub(super) fn matches(&self, source: &'a str, text: &str) -> Option<bool> {
        let pattern = self.pattern(source).filter(|_| self.spend(1 + text.len() / 64))?;
        pattern.matches_at_end(pattern.read(pattern.start()?, text)?)
    }

    /// A list that holds every string that the pattern matches, if there is a short one.
    pub(super) fn pattern_choices(&self, source: &'a str) -> Option<Vec<String>> {
        self.pattern(source)?.choices.clone()
    }

    /// Whether `outer` matches every string that `inner` does.
    pub(super) fn pattern_within(&self, inner: &'a str, outer: &'a str) -> bool {
        self.spend(1) && (inner == outer || self.search(inner, Some(outer)) == Some(None))
    }

    /// A shortest string that `wanted` matches and `unwanted` does not.
    pub fn pattern_sample(&self, wanted: &'a str, unwanted: Option<&'a str>) -> Option<String> {
        self.search(wanted, unwanted)?
    }

    /// `Some(None)` proves that there is no such string.
    fn search(&self, wanted: &'a str, unwanted: Option<&'a str>) -> Option<Option<String>> {
        let (wanted, unwanted) = (self.pattern(wanted)?, self.pattern(unwanted.unwrap_or(r"[^\s\S]"))?);
        // `\b` tells word characters from the rest; readable characters go first, to make readable samples.
        let mut alphabet: BTreeSet<_> = "\0/0:A[_`a{".chars().collect();
        alphabet.extend(wanted.boundaries.union(&unwanted.boundaries));
        let mut alphabet: Vec<_> = alphabet.into_iter().collect();
        alphabet
            .sort_by_key(|letter| (!letter.is_ascii_lowercase(), !letter.is_ascii_digit(), !letter.is_ascii_graphic()));

        let start = (wanted.start()?, unwanted.start()?);
        let (mut seen, mut pending) = (HashSet::from([start]), VecDeque::from([(start, String::new())]));
        while let Some(((yes, no), text)) = pending.pop_front() {
            if wanted.matches_at_end(yes)? && !unwanted.matches_at_end(no)? {
                return Some(Some(text));
            }
            if !self.spend(1 + alphabet.len() / 8) {
                return None;
            }
            for letter in &alphabet {
                let mut buffer = [0; 4];
                let letter = &*letter.encode_utf8(&mut buffer);
                let next = (wanted.read(yes, letter)?, unwanted.read(no, letter)?);
                if next.1 != State::Matched && seen.insert(next) {
                    pending.push_back((next, text.clone() + letter));
                }
            }
        }
        Some(None)
    }
}

fn choices(syntax: &Hir) -> Option<Vec<String>> {
    let facts = syntax.properties();
    let spans_the_string = facts.look_set_prefix().contains(Look::Start) && facts.look_set_suffix().contains(Look::End);
    let found = spans_the_string.then(|| Extractor::new().extract(syntax)).filter(|found| found.is_exact())?;
    found.literals()?.iter().map(|literal| String::from_utf8(literal.as_bytes().to_vec()).ok()).collect()
}

fn collect_boundaries(syntax: &Hir, boundaries: &mut BTreeSet<char>) {
    let mut add = |first: char, last: char| boundaries.extend([first].into_iter().chain((last..=char::MAX).nth(1)));
    match syntax.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).chars().for_each(|letter| add(letter, letter)),
        HirKind::Class(Class::Unicode(class)) => class.iter().for_each(|range| add(range.start(), range.end())),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().for_each(|range| add(range.start().into(), range.end().into()))
        }
        kind => kind.subs().iter().for_each(|inner| collect_boundaries(inner, boundaries)),
    }
}

/// Rewrites a pattern of ECMA 262, which JSON Schema uses, for Rust's parser. Refuses what the two read differently.
fn from_ecma(source: &str) -> Option<String> {
    let (mut out, mut in_class, mut rest) = (String::new(), false, source.chars());
    while let Some(letter) = rest.next() {
        let ahead = rest.as_str();
        match letter {
            '\\' => match rest.next()? {
                'd' => out.push_str("[0-9]"),
                'D' => out.push_str("[^0-9]"),
                'w' => out.push_str("[0-9A-Za-z_]"),
                'W' => out.push_str("[^0-9A-Za-z_]"),
                's' => out.extend(["[", SPACES, "]"]),
                'S' => out.extend(["[^", SPACES, "]"]),
                'b' if !in_class && !rest.as_str().starts_with('{') => out.push_str(r"(?-u:\b)"),
                'x' if rest.as_str().starts_with('{') => return None,
                escaped @ ('t' | 'n' | 'r' | 'f' | 'v' | 'x' | 'u') => out.extend(['\\', escaped]),
                escaped if escaped.is_ascii_punctuation() => out.push_str(&regex_syntax::escape(&escaped.to_string())),
                _ => return None,
            },
            '[' | '&' | '~' if in_class => out.extend(['\\', letter]),
            '-' if in_class && ahead.starts_with('-') => return None,
            '[' if ahead.starts_with(']') || ahead.starts_with("^]") => return None,
            '[' | ']' => {
                in_class = letter == '[';
                out.push(letter);
            }
            _ if in_class => out.push(letter),
            '.' => out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
            '(' if ahead.starts_with('?') && !ahead.starts_with("?:") => return None,
            '*' | '+' | '?' | '}' if ahead.starts_with(['+', '*', '{']) => return None,
            '{' if !ahead.split_once('}')?.0.bytes().all(|byte| byte.is_ascii_digit() || byte == b',') => return None,
            _ => out.push(letter),
        }
    }
    Some(out)
}
