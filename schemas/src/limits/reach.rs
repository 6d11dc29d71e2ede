//! Limits of the reach area.
