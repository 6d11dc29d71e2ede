//! The rule catalogue, as users meet it.
