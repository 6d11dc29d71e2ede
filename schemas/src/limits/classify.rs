//! Limits of the classify area.
