//! Datagrams among a list of peers, with no server.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use tokio::task::JoinHandle;

use crate::{Dropped, Error, Key, Socket, address};

/// After this long without a word from a peer, its name is looked up again: it may have a new address.
const SILENCE: Duration = Duration::from_secs(2);
/// A name server that takes longer than this at the start is out of reach.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(5);
/// A sender that is not listed is answered for this long after its last word. Where a tick is longer than this, list it.
const GUEST_PATIENCE: Duration = Duration::from_secs(120);
const MOST_GUESTS: usize = 256;

struct Peer {
    name: String,
    /// A name may stand for several hosts, as a scaled service's does.
    addresses: Vec<SocketAddr>,
    next_lookup: Instant,
    lookup: Option<JoinHandle<io::Result<Vec<SocketAddr>>>>,
}

impl Peer {
    /// Never waits, since a name server that is out of reach must not stall the sender.
    fn refresh(&mut self, now: Instant) {
        if let Some(finished) = self.lookup.as_mut().and_then(FutureExt::now_or_never) {
            self.lookup = None;
            if let Ok(Ok(addresses)) = finished {
                self.addresses = addresses;
            }
        }
        if self.lookup.is_none() && now >= self.next_lookup {
            let name = self.name.clone();
            self.lookup = Some(tokio::spawn(async move { address::resolve(&name).await }));
            self.next_lookup = now + SILENCE;
        }
    }
}

/// A socket that sends to every peer on a list. Peers may start, stop, restart and move in any order.
pub struct Mesh {
    socket: Socket,
    peers: Vec<Peer>,
    /// Those that are answered although they are not listed, and when each last spoke.
    guests: BTreeMap<SocketAddr, Instant>,
    has_key: bool,
}

impl Mesh {
    /// Each peer is `HOST:PORT`. A name that does not resolve yet is tried again later.
    pub async fn bind(listen: &str, peers: &[String], key: &Key) -> Result<Self, Error> {
        let mut mesh = Self {
            socket: Socket::bind(listen, key).await?,
            peers: Vec::new(),
            guests: BTreeMap::new(),
            has_key: key.is_secret(),
        };
        for name in peers {
            address::check_form(name)?;
            let addresses = name.parse().into_iter().collect();
            let mut peer = Peer { name: name.clone(), addresses, next_lookup: Instant::now(), lookup: None };
            peer.refresh(Instant::now());
            mesh.peers.push(peer);
        }
        Ok(mesh)
    }

    /// Joins the peers that are groups, sends each peer an empty payload, and names the first that cannot be sent to.
    /// A peer need not be running.
    pub async fn greet(&mut self) -> Result<(), Error> {
        let own = self.local_addr();
        let mut first_fault = Ok(());
        for peer in &mut self.peers {
            let found = tokio::time::timeout(LOOKUP_PATIENCE, address::resolve(&peer.name)).await;
            let greeted = found.unwrap_or_else(|late| Err(late.into())).and_then(|addresses| {
                peer.addresses = addresses;
                let greetings = peer.addresses.iter().map(|&to| greet(&mut self.socket, to, self.has_key));
                greetings.reduce(Result::or).unwrap_or(Err(io::ErrorKind::NotFound.into()))
            });
            first_fault =
                first_fault.and(greeted.map_err(|cause| Error::Peer { peer: peer.name.clone(), own, cause }));
        }
        first_fault
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    pub fn dropped(&self) -> Dropped {
        self.socket.dropped()
    }

    /// Sends to every peer but this socket's own address, without waiting.
    pub fn broadcast(&mut self, payload: &[u8]) {
        let now = Instant::now();
        let own = self.local_addr();
        for peer in &mut self.peers {
            peer.refresh(now);
            for &to in peer.addresses.iter().filter(|&&to| to != own) {
                self.socket.send(to, payload);
            }
        }
        self.guests.retain(|_, heard| now - *heard < GUEST_PATIENCE);
        self.guests.keys().for_each(|&to| self.socket.send(to, payload));
    }

    /// Sends to one that has just been heard too, for as long as it goes on speaking.
    pub fn answer(&mut self, sender: SocketAddr) {
        let is_listed = self.peers.iter().any(|peer| peer.addresses.contains(&sender));
        if !is_listed && (self.guests.len() < MOST_GUESTS || self.guests.contains_key(&sender)) {
            self.guests.insert(sender, Instant::now());
        }
    }

    /// The next payload from anyone who holds the key, listed or not. Safe to cancel.
    pub async fn recv(&mut self) -> Vec<u8> {
        self.recv_from().await.1
    }

    /// The same, with its sender.
    pub async fn recv_from(&mut self) -> (SocketAddr, Vec<u8>) {
        loop {
            let (from, payload) = self.socket.recv().await;
            for peer in self.peers.iter_mut().filter(|peer| peer.addresses == [from]) {
                peer.next_lookup = Instant::now() + SILENCE;
            }
            if !payload.is_empty() {
                return (from, payload);
            }
        }
    }
}

fn greet(socket: &mut Socket, to: SocketAddr, has_key: bool) -> io::Result<()> {
    // Only a send that is refused shows that an address is a subnet's broadcast.
    let is_refused = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    if to.ip().is_multicast() || socket.try_send(to, &[]).is_err_and(is_refused) {
        if !has_key && !to.ip().is_loopback() {
            return Err(io::Error::other(Error::Exposed(to)));
        }
        socket.join(to)?;
    }
    let is_confined = socket.local_addr().ip().is_loopback() && !to.ip().is_loopback();
    let hint = "loopback reaches no other machine; pass --listen 0.0.0.0:PORT and --key-file";
    socket.try_send(to, &[]).map_err(|error| if is_confined { io::Error::other(hint) } else { error })
}
