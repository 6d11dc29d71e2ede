//! Drives the ledger through its public API, on scratch folders.
#![allow(clippy::unwrap_used)]

mod caches;
mod damage;
mod findings;
mod frozen;
mod model;
mod signers;
mod support;
mod votes;
