//! Packages from npm and PyPI, fetched without running them.
