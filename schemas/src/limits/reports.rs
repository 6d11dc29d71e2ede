//! Limits on reports. They shorten what is shown, and never change a verdict.

/// The longest Markdown report, in bytes. GitHub refuses a comment of more than 65,536 characters.
pub const COMMENT_BYTES: usize = 60_000;

/// The most results in a SARIF log. GitHub refuses more.
pub const SARIF_RESULTS: usize = 25_000;

/// The most differing words that are aligned. Past it, the old and the new passage are shown whole.
pub const ALIGNED_TOKENS: usize = 4000;

/// How many characters of a saved error reply are quoted.
pub const QUOTED_ERROR_CHARACTERS: usize = 300;
