//! Runs the real binary, in scratch folders, as a user would.
#![allow(clippy::unwrap_used)]

mod audit;
mod clients;
mod grading;
mod live;
mod packages;
mod review;
mod support;
mod team;
mod triage;
mod watch;
