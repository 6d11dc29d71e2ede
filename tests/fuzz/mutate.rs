//! A small mutator that gives the same inputs on every run.

/// Characters whose case, width or visibility trips text handling, and the punctuation of our formats.
const TEXTS: &[&str] = &[
    "é", "İ", "ß", "\u{212a}", "😀", "\u{301}", "\u{202e}", "\u{feff}", "\u{a0}", "’", " ", "/", "~", "..", ":", "=",
    "-", "#", "*", "`", "'", "${", "}", "(", ")", "://", "@", "\\n", "\\\"", "\n", "not ", "0",
];

/// Values of every type, to stand where another was expected.
const VALUES: &[&str] = &["null", "true", "-1", "1e308", "0.1", "\"\"", "[]", "{}", "[[]]", r##"{"$ref":"#"}"##];

pub struct Mutator {
    seeds: Vec<Vec<u8>>,
    state: u64,
}

impl Mutator {
    pub fn new(seeds: Vec<Vec<u8>>) -> Self {
        Self { seeds, state: 1 }
    }

    /// A seed with one to three edits.
    pub fn next_input(&mut self) -> Vec<u8> {
        let mut input = self.seed();
        for _ in 0..=self.below(3) {
            self.edit(&mut input);
        }
        input
    }

    fn edit(&mut self, input: &mut Vec<u8>) {
        let at = self.below(input.len() + 1);
        let (range, replacement) = match self.below(8) {
            0 => (at..input.len().min(at + 1), vec![self.below(256) as u8]),
            1 => (at..input.len().min(at + self.below(12)), Vec::new()),
            2 | 3 => (at..at, TEXTS[self.below(TEXTS.len())].into()),
            4 => (quoted(input, at), VALUES[self.below(VALUES.len())].into()),
            kind => {
                let other = self.seed();
                let from = self.below(other.len());
                match kind {
                    5 => (at..at, other[from..other.len().min(from + self.below(40))].to_vec()),
                    _ => (quoted(input, at), other[quoted(&other, from)].to_vec()),
                }
            }
        };
        input.splice(range, replacement);
    }

    fn seed(&mut self) -> Vec<u8> {
        let index = self.below(self.seeds.len());
        self.seeds[index].clone()
    }

    /// A linear congruential generator, whose high bits are random enough.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }
}

/// The first string in double quotes that ends after `at`. Replacing one whole leaves JSON valid more often than not.
fn quoted(input: &[u8], at: usize) -> std::ops::Range<usize> {
    let is_quote = |&index: &usize| input[index] == b'"' && (index == 0 || input[index - 1] != b'\\');
    let quotes: Vec<_> = (0..input.len()).filter(is_quote).collect();
    quotes.chunks_exact(2).find(|pair| pair[1] >= at).map_or(at..at, |pair| pair[0]..pair[1] + 1)
}
