//! Reviews of upstream documents.
