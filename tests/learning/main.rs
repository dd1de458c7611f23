//! End-to-end tests: learning.
