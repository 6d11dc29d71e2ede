//! Limits of the bundle area.
