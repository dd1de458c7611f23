//! Real processes on loopback: a field-server and its agents, with faults in between.

mod keys;
#[cfg(target_os = "linux")]
mod launching;
mod membership;
mod programs;
mod proxy;
mod restarts;
#[path = "../support/mod.rs"]
mod support;
mod swarm;
mod transport;
mod wire;
