//! What every reader of shell commands needs.

/// The programs whose scripts the grammar of bash can read.
pub(crate) const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash"];

/// `script` as the grammar must be given it, with every byte at its offset. Take words from the original.
///
/// The grammar joins a line that starts with a backslash to the command before it, which hides `\rm` as an argument.
pub(crate) fn for_grammar(script: &str) -> Vec<u8> {
    let mut bytes = script.as_bytes().to_vec();
    let (mut at, mut starts_line) = (0, false);
    while let Some(rest) = bytes.get_mut(at..).filter(|rest| !rest.is_empty()) {
        let (length, ends_line) = match rest {
            [b'\\', b'\n', ..] if starts_line => {
                rest[0] = b' ';
                (2, true)
            }
            [b'\\', escaped, ..] => {
                // Between single quotes, a backslash does not stop the next one from closing them.
                if starts_line && *escaped != b'\'' {
                    let hidden = if escaped.is_ascii() { 2 } else { 1 };
                    rest[..hidden].fill(b'_');
                }
                (2, false)
            }
            _ => (1, rest[0] == b'\n' || starts_line && rest[0] == b'\r'),
        };
        (at, starts_line) = (at + length, ends_line);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_backslash_that_starts_a_line_is_hidden() {
        assert_eq!(for_grammar("a\n\\rm \\b\n\\\n\\$c"), b"a\n__m \\b\n \n__c");
        assert_eq!(for_grammar("a \\\n\\b '\n\\'"), b"a \\\n\\b '\n\\'");
    }
}
