//! Turns a file's bytes into text, however an editor or a shell saved it.

use std::borrow::Cow;

/// Bytes that are no text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodingError {
    /// Neither UTF-8 nor marked as UTF-16.
    #[error("line {line}: not valid UTF-8; save the file as UTF-8 or UTF-16")]
    #[non_exhaustive]
    Utf8 {
        /// The line of the first bad byte, counted from 1.
        line: usize,
    },
    /// UTF-16 that is cut short or holds half a surrogate pair.
    #[error("not valid UTF-16: it is truncated or holds half a surrogate pair")]
    Utf16,
}

const BOM: char = '\u{feff}';

/// Decodes UTF-8, or UTF-16 of either byte order, and drops every leading byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, EncodingError> {
    match bytes {
        // Without a mark, UTF-16 still shows in the zero half of a first ASCII character.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => decode_utf16(bytes, u16::from_le_bytes).map(Cow::Owned),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => decode_utf16(bytes, u16::from_be_bytes).map(Cow::Owned),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => Ok(Cow::Borrowed(text.trim_start_matches(BOM))),
            Err(error) => {
                let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
                Err(EncodingError::Utf8 { line })
            }
        },
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, EncodingError> {
    let (pairs, []) = bytes.as_chunks::<2>() else {
        return Err(EncodingError::Utf16);
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .skip_while(|decoded| *decoded == Ok(BOM))
        .collect::<Result<_, _>>()
        .map_err(|_| EncodingError::Utf16)
}
