//! Authenticated messages over UDP and TCP. This crate does not know what a message means.
//!
//! Every message carries a tag that is checked before anything is decoded, and is accepted at most once.
//! Messages are not encrypted. A shared key proves membership, not identity.

mod address;
mod envelope;
mod error;
mod frames;
mod handshake;
mod key;
mod links;
mod mesh;
mod tcp;
mod udp;
mod window;

pub use envelope::{MAX_DATAGRAM_BYTES, MAX_PAYLOAD_BYTES};
pub use error::{Error, Mismatch};
pub use frames::{Connection, Receiver, Sender};
pub use handshake::Service;
pub use key::Key;
pub use links::Dropped;
pub use mesh::Mesh;
pub use tcp::{Listener, connect};
pub use udp::Socket;

/// Raised whenever the bytes of any message change. Both ends must have the same.
pub const PROTOCOL_VERSION: u8 = 1;

/// A number that no other process is likely to draw, for telling processes and their runs apart.
pub fn unique_id() -> u64 {
    u64::from_le_bytes(key::random_bytes())
}
