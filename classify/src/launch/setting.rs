//! Pairs each option with its value, so that one edit to a command line is one finding.

/// A word with its position in the command line, whose first word is the program.
pub(super) type Word<'a> = (usize, &'a str);

/// Stands for the package or the script among the arguments. No real argument can hold a NUL.
pub(super) const CODE: &str = "\0";

/// An option with its value, a switch with none, or a plain argument with no option.
pub(super) struct Setting<'a> {
    position: usize,
    pub option: &'a str,
    pub value: Option<&'a str>,
    pub text: String,
}

impl<'a> Setting<'a> {
    pub fn all(arguments: &[Word<'a>]) -> Vec<Self> {
        let (mut settings, mut words) = (Vec::new(), arguments.iter().copied().peekable());
        while let Some((position, word)) = words.next() {
            let (option, value, spelling) = match (word.starts_with('-'), word.split_once('=')) {
                _ if word == CODE => continue,
                (false, _) => ("", Some(word), vec![word]),
                (true, Some((option, value))) => (option, Some(value), vec![word]),
                (true, None) => {
                    let value = words.next_if(|(_, next)| !next.starts_with('-') && *next != CODE).map(|next| next.1);
                    (word, value, [word].into_iter().chain(value).collect())
                }
            };
            settings.push(Self { position, option, value, text: quoted(&spelling) });
        }
        settings
    }

    pub fn word(&self) -> Word<'_> {
        (self.position, &self.text)
    }

    /// Its value as a switch. In `--read-only /srv` the path is no value of the option, which is simply on.
    pub fn state(&self) -> Option<&str> {
        let is_own = |value: &&str| !super::values::is_path(value) || value.contains(':');
        self.value.filter(is_own).or(Some("true"))
    }
}

/// The words on one line, in quotes where it would not show where each ends.
pub(super) fn quoted(words: &[&str]) -> String {
    let needs_quotes =
        |word: &str| word.is_empty() || word.contains(|letter: char| letter.is_whitespace() || letter == '"');
    let words = words.iter().map(|&word| if needs_quotes(word) { format!("{word:?}") } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}
