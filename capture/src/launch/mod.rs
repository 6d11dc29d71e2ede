//! Servers' entries in clients' configuration files.
