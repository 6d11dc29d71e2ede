//! What a client tells a hook, and the shell commands in it.
