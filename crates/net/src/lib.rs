//! Authenticated messages over UDP and TCP, and lines to and from a user's [`Program`]. This crate
//! does not know what a message means.
//!
//! Every message on a network carries a tag that is checked before anything is decoded, and is accepted at most once.
//! Messages are not encrypted. A shared key proves membership, not identity.

mod address;
mod envelope;
mod error;
mod frames;
mod handshake;
mod key;
mod links;
mod mesh;
mod program;
mod tcp;
mod terms;
mod udp;
mod window;

pub use envelope::{MAX_DATAGRAM_BYTES, MAX_PAYLOAD_BYTES};
pub use error::{Error, Mismatch};
pub use frames::{Connection, Receiver, Sender};
pub use key::{Key, unique_id};
pub use links::Dropped;
pub use mesh::Mesh;
pub use program::Program;
pub use tcp::{Listener, connect, serve_newest};
pub use terms::{PROTOCOL_VERSION, Service};
pub use udp::Socket;
