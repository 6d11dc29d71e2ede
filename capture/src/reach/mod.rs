//! What source code reaches, found without running it.
