//! The ways that clients refer to a variable: `${X}`, `${X:-fallback}`, `${env:X}`, `{env:X}`, `{file:P}`, `$X`, `%X%`.

use countersign_schemas::limits::secrets::REFERENCE_BYTES;

pub(crate) enum Piece<'a> {
    Literal(&'a str),
    Reference(&'a str),
}

/// The length of the reference that `text` starts with.
pub(crate) fn length_at(text: &[u8]) -> Option<usize> {
    // Without braces only a name in capitals counts, because passwords hold `$` and `%` too.
    let bare_name = || {
        let name = text.get(1..)?;
        let length = name.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
        let is_whole = !name.get(length).is_some_and(u8::is_ascii_lowercase);
        (length >= 3 && is_whole && !name[0].is_ascii_digit()).then_some(length + 1)
    };
    let braced = |from: usize| {
        let end = text.iter().take(REFERENCE_BYTES).skip(from).position(|byte| b"{}\n".contains(byte))? + from;
        (text[end] == b'}').then_some(end + 1)
    };
    match text {
        [b'$', b'{', ..] => braced(2),
        [b'{', rest @ ..] if rest.starts_with(b"env:") || rest.starts_with(b"file:") => braced(1),
        [b'$', ..] => bare_name(),
        [b'%', ..] => bare_name().filter(|&end| text.get(end) == Some(&b'%')).map(|end| end + 1),
        _ => None,
    }
}

/// `text` as literals and references, in order.
pub(crate) fn split(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let reference = length_at(bytes);
        let literal = || (1..bytes.len()).find(|&at| length_at(&bytes[at..]).is_some()).unwrap_or(bytes.len());
        let (piece, rest) = text.split_at(reference.unwrap_or_else(literal));
        text = rest;
        (!piece.is_empty()).then_some(if reference.is_some() { Piece::Reference(piece) } else { Piece::Literal(piece) })
    })
}

/// The name and the fallback of `${NAME:-fallback}`.
pub(crate) fn fallback(reference: &str) -> Option<(&str, &str)> {
    reference.strip_prefix("${")?.strip_suffix('}')?.split_once(":-")
}

/// The name, the sign and the fallback of a shell's other forms, such as `${NAME:=fallback}`.
pub(super) fn shell_fallback(reference: &str) -> Option<(&str, &str, &str)> {
    let inner = reference.strip_prefix("${")?.strip_suffix('}')?;
    let (name, rest) = inner.split_at(inner.find(|letter| !matches!(letter, 'A'..='Z' | '0'..='9' | '_'))?);
    [":=", "-", "="].into_iter().find_map(|sign| Some((name, sign, rest.strip_prefix(sign)?)))
}
