//! Where agents reach the field-server.

use std::net::SocketAddr;

use peakflock_core::Result;
use peakflock_net::{Key, Listener, Service, Socket};

/// A free TCP port may be taken for UDP.
const PORT_TRIES: usize = 20;

/// A TCP listener and a UDP socket on one port.
pub struct Port {
    pub(super) listener: Listener,
    pub(super) socket: Socket,
}

impl Port {
    pub async fn bind(address: &str, key: &Key) -> Result<Self> {
        let mut tries_left = if address.ends_with(":0") { PORT_TRIES } else { 0 };
        loop {
            let listener = Listener::bind(address, Service::FieldServer, key).await?;
            match Socket::bind(&listener.local_addr().to_string(), key).await {
                Err(_) if tries_left > 0 => tries_left -= 1,
                socket => return Ok(Self { listener, socket: socket? }),
            }
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr()
    }
}
