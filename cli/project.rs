//! Finds a project's client configurations and skills.
