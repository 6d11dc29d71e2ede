//! Running servers: capture, proxy and observations.
