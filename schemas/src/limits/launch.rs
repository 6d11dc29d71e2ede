//! Limits of the launch area.
