//! Bundles, manifests and the install gate.
