//! End-to-end tests: vehicles.
