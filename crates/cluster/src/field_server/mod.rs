//! The field-server: a world whose agents are other processes.

mod agents;
mod connections;
#[cfg(test)]
mod fuzz;
mod membership;
mod port;
mod roster;
mod round;
mod server;
mod transport;

pub use membership::{Membership, Snapshot};
pub use port::Port;
pub use server::{FieldServer, Host, Timing, Write};
pub use transport::{Arrival, Cause, Departure, Transport};
