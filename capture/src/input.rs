//! Reads a file or a stream whole, within the size limit, as text.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use countersign_schemas::{
    encoding::{self, EncodingError},
    limits,
};

/// Why an input could not be read. The caller names the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The operating system refused.
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),
    /// It is over [`limits::INPUT_BYTES`].
    #[error("too large: the limit is {} MiB", limits::INPUT_BYTES >> 20)]
    TooLarge,
    /// It is a skill whose front matter is over [`limits::launch::FRONT_MATTER_BYTES`].
    #[error("its front matter is too large: the limit is {} KiB", limits::launch::FRONT_MATTER_BYTES >> 10)]
    FrontMatterTooLarge,
    /// It is not text.
    #[error(transparent)]
    Encoding(#[from] EncodingError),
}

/// The bytes of a file.
pub fn read_file(path: &Path) -> Result<Vec<u8>, InputError> {
    let file = File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        Ok(size) if size <= limits::INPUT_BYTES => read_bounded(file, size),
        _ => Err(InputError::TooLarge),
    }
}

/// The bytes of a stream, to its end.
pub fn read_stream(stream: impl Read) -> Result<Vec<u8>, InputError> {
    read_bounded(stream, 0)
}

/// Decodes UTF-8 or UTF-16, and drops byte order marks.
pub fn into_text(bytes: Vec<u8>) -> Result<String, InputError> {
    match encoding::decode(&bytes)? {
        Cow::Borrowed(text) if text.len() == bytes.len() => {}
        decoded => return Ok(decoded.into_owned()),
    }
    String::from_utf8(bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error).into())
}

fn read_bounded(stream: impl Read, expected_size: usize) -> Result<Vec<u8>, InputError> {
    let mut bytes = Vec::with_capacity(expected_size + 1);
    stream.take(limits::INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::INPUT_BYTES { Err(InputError::TooLarge) } else { Ok(bytes) }
}
