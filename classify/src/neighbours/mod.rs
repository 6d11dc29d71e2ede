//! Judges a change beside the other approved subjects.
