//! The main job: fingerprint, diff, approve, check and status.

mod approving;
mod checking;
mod corpus;
mod input;
mod manual;
mod reports;
