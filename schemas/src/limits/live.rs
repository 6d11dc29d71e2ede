//! Limits of the live area.
