//! Limits of the ledger area.
