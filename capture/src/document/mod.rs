//! Any watched JSON or text.
