//! What code reaches.
