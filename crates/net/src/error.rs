//! What can go wrong between two processes.

use std::{io, net::SocketAddr, time::Duration};

use peakflock_core::{bad_input, codec::Malformed, failed};

use crate::{PROTOCOL_VERSION, Service, terms::MIN_SECRET_BYTES};

/// Why two ends cannot talk, however often they try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("it does not speak peakflock's protocol")]
    Foreign,
    #[error("it speaks protocol version {0}, and this program speaks version {PROTOCOL_VERSION}")]
    Version(u8),
    #[error("it is not a peakflock {0}")]
    Service(Service),
    #[error("it needs a shared key, and this end has none; pass --key-file")]
    KeyNeeded,
    #[error("it has no key, and this end has one")]
    KeyUnexpected,
    #[error("wrong key: the two ends hold different keys")]
    WrongKey,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a key needs at least {MIN_SECRET_BYTES} bytes, and this one has {0}")]
    ShortKey(usize),
    #[error("`{0}` is not an address of the form HOST:PORT")]
    Address(String),
    #[error(
        "{0} is beyond loopback, which needs a shared key: make one with `peakflock key FILE` and pass --key-file"
    )]
    Exposed(SocketAddr),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("cannot send to the peer {peer} from {own}: {cause}")]
    Peer { peer: String, own: SocketAddr, cause: io::Error },
    #[error("cannot join {address}: {cause}")]
    Refused { address: String, cause: Mismatch },
    #[error("no answer from {address} in {} s: {cause}", waited.as_secs())]
    Unreachable { address: String, waited: Duration, cause: io::Error },
    #[error("the other end closed the connection")]
    Closed,
    #[error("a frame failed its authentication")]
    Forged,
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Error> for peakflock_core::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        match error {
            ShortKey(_) | Address(_) | Exposed(_) | Listen { .. } | Peer { .. } | Refused { .. } => {
                bad_input(error)
            }
            _ => failed(error),
        }
    }
}
