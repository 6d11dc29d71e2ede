//! The ledger, its signers, and git.
