//! What the line breaks and indentation of a text say: which lines stand alone, and what each stands under.

use super::sentences::Fence;

/// A shorter line was ended by its author, and not by wrapping.
const WRAPPED_WIDTH: usize = 40;

/// From this width on, a wrapped line may go on with a capital.
const FULL_WIDTH: usize = 64;

pub(super) struct Line<'a> {
    /// Where it starts in the text.
    pub(super) start: usize,
    /// As written, with its indentation.
    pub(super) text: &'a str,
    /// Whether it is a fence or fenced code.
    pub(super) is_code: bool,
    /// How deep it stands under indentation, a bullet or a label. None if the break before it is as good as a space.
    pub(super) level: Option<usize>,
}

/// The lines of a text, less the blank ones outside code.
pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    // A docstring's first line has lost the margin that the others share.
    let margin = text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let (mut lines, mut fence, mut nesting) = (Vec::new(), Fence::default(), Nesting::default());
    let (mut offset, mut previous, mut follows_blank) = (0, "", false);
    for whole in text.split_inclusive('\n') {
        let (start, text, content) = (offset, whole.trim_end_matches(['\r', '\n']), whole.trim());
        offset += whole.len();
        let was_code = fence.is_open();
        let is_code = fence.covers(content);
        if content.is_empty() && !is_code {
            follows_blank = true;
            continue;
        }
        let content = if is_code { "```" } else { content };
        let goes_on = was_code || !follows_blank && is_wrapped(previous, content);
        let indent = if start == 0 { margin } else { indentation(text) };
        let level = if goes_on { None } else { nesting.enter(content, indent, previous, follows_blank) };
        if is_label(content) && nesting.bullet.is_none() {
            nesting.label = Some(nesting.indents.len().saturating_sub(1));
        }
        lines.push(Line { start, text, is_code, level });
        (previous, follows_blank) = (content, false);
    }
    lines
}

/// Where the latest line stands.
#[derive(Default)]
struct Nesting {
    /// Its indentation, after that of each line that it stands under.
    indents: Vec<usize>,
    level: usize,
    /// Its first character, if it is a list item.
    bullet: Option<char>,
    /// The bullet of a list that is set apart from its parent item by that alone.
    inner_bullet: Option<char>,
    /// The depth of a label such as "Never:", while unindented lines still fall under it.
    label: Option<usize>,
}

impl Nesting {
    /// Moves on to a line, and gives its level unless it only starts another sentence of the same prose.
    fn enter(&mut self, line: &str, indent: usize, previous: &str, follows_blank: bool) -> Option<usize> {
        let bullet = line
            .chars()
            .next()
            .filter(|_| is_list_item(line))
            .map(|mark| if mark.is_ascii_digit() { '1' } else { mark });
        let opens_list = is_label(previous) && self.bullet.is_some() && bullet != self.bullet;
        self.inner_bullet = bullet.filter(|_| opens_list || bullet == self.inner_bullet);
        let indent = 2 * indent + usize::from(self.inner_bullet.is_some());
        while self.indents.pop_if(|outer| *outer >= indent).is_some() {}
        let depth = self.indents.len();
        self.indents.push(indent);

        // Bullets or indentation show by themselves how far a label reaches. Otherwise a blank line ends it.
        let is_ended = |label: &mut usize| match is_label(previous) {
            true => depth != *label || bullet.is_some(),
            false => depth < *label || follows_blank,
        };
        self.label.take_if(is_ended);
        let level = depth + usize::from(bullet.is_some() || self.label == Some(depth) && !is_label(line));
        let runs_on = (previous.is_empty() || previous.ends_with(['.', '!', '?']))
            && level == self.level
            && bullet.or(self.bullet).is_none()
            && !is_marked(previous)
            && !is_marked(line);
        (self.level, self.bullet) = (level, bullet);
        (!runs_on).then_some(level)
    }
}

/// The level at which `part` of `text` starts, then those of its later lines, as far as any is nested.
pub(super) fn levels(text: &str, breaks: &[(usize, usize)], part: &str) -> Vec<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    let later = breaks.partition_point(|&(at, _)| at <= start);
    let within = breaks[later..].iter().take_while(|&&(at, _)| at < start + part.len());
    let mut levels: Vec<_> = breaks[..later].last().into_iter().chain(within).map(|&(_, level)| level).collect();
    if levels.iter().all(|&level| level == 0) {
        levels.clear();
    }
    levels
}

/// Where each line that stands alone starts, and its level.
pub(super) fn breaks(text: &str) -> Vec<(usize, usize)> {
    lines(text).into_iter().filter_map(|line| Some((line.start, line.level?))).collect()
}

fn indentation(line: &str) -> usize {
    line.bytes().take_while(|byte| b" \t".contains(byte)).map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

/// Whether `line` was broken in mid-sentence only because it was full.
fn is_wrapped(line: &str, next: &str) -> bool {
    let least = if next.starts_with(char::is_lowercase) { WRAPPED_WIDTH } else { FULL_WIDTH };
    let names_an_entry = next.split(' ').next().is_some_and(|first| first.ends_with(':'));
    line.len() >= least
        && !line.ends_with(['.', '!', '?'])
        && !(is_label(line) || is_marked(line) || is_marked(next) || is_list_item(next) || names_an_entry)
}

fn is_label(line: &str) -> bool {
    line.trim_end_matches('*').ends_with(':')
}

/// Whether a line is a heading, a comment, a quotation, a row of a table or a fence.
fn is_marked(line: &str) -> bool {
    line.starts_with(['#', '>', '|']) || ["//", "```", "~~~"].iter().any(|mark| line.starts_with(mark))
}

fn is_list_item(line: &str) -> bool {
    let unnumbered = line.trim_start_matches(|first: char| first.is_ascii_digit());
    let marks: &[&str] = if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "• "] };
    marks.iter().any(|mark| unnumbered.starts_with(mark))
}
