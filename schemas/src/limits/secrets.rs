//! Limits on finding credentials. Longer text is not taken for one. Fingerprints depend on these figures.

/// The longest name that marks its value as a credential, in bytes.
pub const NAME_BYTES: usize = 128;

/// The longest `${VARIABLE}` reference, in bytes.
pub const REFERENCE_BYTES: usize = 4096;

/// The longest random text that is sealed, in bytes. Longer text may be an encoded program, so it is shown.
pub const RANDOM_BYTES: usize = 256;

/// The longest credential that is found inside a text by its name, in bytes.
pub const VALUE_BYTES: usize = 4096;
