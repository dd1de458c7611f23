//! End-to-end tests: viewer.
