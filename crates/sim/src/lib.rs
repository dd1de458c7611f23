//! A world and its agents, stepped in one process.
