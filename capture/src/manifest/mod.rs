//! Registry, MCPB and declared-capability manifests.
