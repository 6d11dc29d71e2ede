//! The main job: fingerprint, diff, approve, check and status.
