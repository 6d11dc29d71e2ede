//! Styled lines of text. Nothing enters one without being escaped.

use countersign_schemas::visible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Strong,
    Dim,
    Good,
    Warn,
    Bad,
    Added,
    Removed,
    Command,
}

impl Style {
    fn ansi_code(self) -> Option<&'static str> {
        Some(match self {
            Self::Plain => return None,
            Self::Strong => "1",
            Self::Dim => "2",
            Self::Good => "1;32",
            Self::Warn => "1;33",
            Self::Bad => "1;31",
            Self::Added => "32",
            Self::Removed => "31",
            Self::Command => "36",
        })
    }
}

/// One logical line. When it wraps, the rest hangs a little further in.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub(super) indent: usize,
    pub(super) spans: Vec<(Style, String)>,
    pub(super) unwrapped: bool,
}

impl Line {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn indented(indent: usize) -> Self {
        Self { indent, ..Self::default() }
    }

    pub fn styled(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.push_escaped(style, &visible::escape(text.as_ref()));
        self
    }

    pub fn plain(self, text: impl AsRef<str>) -> Self {
        self.styled(Style::Plain, text)
    }

    pub fn dim(self, text: impl AsRef<str>) -> Self {
        self.styled(Style::Dim, text)
    }

    pub fn strong(self, text: impl AsRef<str>) -> Self {
        self.styled(Style::Strong, text)
    }

    /// Keeps the line whole at any width, so that it can be copied.
    pub fn unwrapped(self) -> Self {
        Self { unwrapped: true, ..self }
    }

    /// Its indentation, then its text, for a screen that draws them itself.
    pub fn spans(&self) -> impl Iterator<Item = (Style, String)> {
        let indent = (self.indent > 0).then(|| (Style::Plain, " ".repeat(self.indent)));
        indent.into_iter().chain(self.spans.iter().cloned())
    }

    pub(super) fn push_escaped(&mut self, style: Style, text: &str) {
        match self.spans.last_mut() {
            Some((last_style, last)) if *last_style == style => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.spans.push((style, text.to_owned())),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub lines: Vec<Line>,
}

impl Page {
    pub fn push(&mut self, line: Line) {
        self.lines.push(line);
    }

    pub fn blank(&mut self) {
        self.push(Line::new());
    }

    pub fn append(&mut self, other: Page) {
        self.lines.extend(other.lines);
    }

    /// A labelled command for the reader to run, made by [`command`](super::command).
    pub fn next(&mut self, label: &str, command: &str) {
        self.push(Line::new().strong(label).plain(" ").styled(Style::Command, command).unwrapped());
    }

    /// The same text in lines of at most `width` columns, but for those that must stay whole.
    pub fn wrapped(&self, width: usize) -> Self {
        Self { lines: self.lines.iter().flat_map(|line| super::wrap::wrap(line, width)).collect() }
    }

    pub fn render(&self, width: Option<usize>, colour: bool) -> String {
        let wrapped = width.map(|width| self.wrapped(width));
        let mut out = String::new();
        for line in &wrapped.as_ref().unwrap_or(self).lines {
            for (style, text) in line.spans() {
                match style.ansi_code().filter(|_| colour) {
                    Some(code) => out.extend(["\x1b[", code, "m", &text, "\x1b[0m"]),
                    None => out.push_str(&text),
                }
            }
            out.push('\n');
        }
        out
    }
}

impl From<Line> for Page {
    fn from(line: Line) -> Self {
        Self { lines: vec![line] }
    }
}
