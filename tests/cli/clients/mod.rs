//! Clients' configuration files and hooks.
