//! End-to-end tests: swarm.
