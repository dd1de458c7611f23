//! End-to-end tests: fields.
