//! What a bundle's code can reach.
