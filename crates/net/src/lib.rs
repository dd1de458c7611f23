//! Authenticated messages over UDP and TCP, and lines to and from a user's [`Program`]. This crate
//! does not know what a message means.
//!
//! Every message on a network carries a tag that is checked before anything is decoded, and is accepted at most once.
//! Messages are not encrypted. A shared key proves membership, not identity.
//!
//! Tags are BLAKE3 keyed hashes, and payloads are bincode.
//!
//! # Datagrams
//!
//! | Bytes | Field |
//! |---|---|
//! | 6 | `PKFL`, the protocol version (5), and whether a key is in use |
//! | 1 | 1 for a grant, 0 for data |
//! | 8 | Link: drawn by the sender for one destination |
//! | 8 | Counter on that link |
//! | 8 | Ticket: drawn by the receiver for that link |
//! | up to 1,153 | Payload |
//! | 16 | The first half of a tag over all of the above |
//!
//! Numbers are little-endian, and a datagram is at most 1,200 bytes. A receiver accepts each counter once, up to 960
//! behind the newest. It answers a link that it does not know with a grant of a ticket, and the sender repeats its
//! latest payload with that. From that counter on the link is accepted, whatever ticket it bears, so it may lead to a
//! whole group. A recording is therefore useless against a restarted process or another run, and peers need no common
//! clock. Junk gets no answer and takes no memory.
//!
//! # Connections
//!
//! Each end sends the same six bytes, the kind of server and a 16-byte random number. A key for each direction is
//! derived from the two numbers. The client proves that it has the key, and then the server does. After that, each
//! frame is a 4-byte big-endian length, at most 256 MiB of payload, and a tag that also covers its position in the
//! stream.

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
mod train;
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
