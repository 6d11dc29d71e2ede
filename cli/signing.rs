//! Chooses and unlocks the key that signs.
