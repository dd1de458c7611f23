//! Authenticated datagrams on a socket.

use std::{
    collections::VecDeque,
    future::poll_fn,
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    task::Poll,
};

use serde::de::DeserializeOwned;
use socket2::{Domain, SockRef, Type};
use tokio::net::UdpSocket;

use crate::{
    Dropped, Error, Key, Mismatch, address,
    links::{Links, Verdict},
    train::{self, MAX_TRAIN_BYTES},
};

/// A whole swarm answers at the same moment. The system may grant less, which only costs some resends.
const RECEIVE_BUFFER_BYTES: usize = 4 << 20;

/// Refusals that are logged before the socket only counts them.
const MAX_WARNINGS: usize = 8;

/// A UDP socket that delivers each authentic datagram at most once, and counts the rest.
pub struct Socket {
    socket: UdpSocket,
    /// Whether the system chose its port.
    has_any_port: bool,
    /// The groups that it has joined, each with the socket that hears it if this one cannot.
    groups: Vec<(SocketAddr, Option<UdpSocket>)>,
    knows_trains: bool,
    buffer: Vec<u8>,
    /// Payloads that have been accepted, and not yet taken.
    accepted: VecDeque<(SocketAddr, Vec<u8>)>,
    links: Links,
    warned: Vec<(IpAddr, Mismatch)>,
}

impl Socket {
    pub async fn bind(address: &str, key: &Key) -> Result<Self, Error> {
        let (socket, has_any_port) =
            address::listen(address, key, |local| Ok((open(local, false)?, local.port() == 0))).await?;
        Ok(Self {
            knows_trains: train::allow(&socket),
            socket,
            has_any_port,
            groups: Vec::new(),
            buffer: vec![0; MAX_TRAIN_BYTES],
            accepted: VecDeque::new(),
            links: Links::new(key),
            warned: Vec::new(),
        })
    }

    /// A socket on a free port that can reach `server`, and stays on loopback if the server does.
    pub async fn towards(server: SocketAddr, key: &Key) -> Result<Self, Error> {
        let host: IpAddr = match (server.ip(), server.ip().is_loopback() || server.ip().is_unspecified()) {
            (IpAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
            (IpAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
            (IpAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
            (IpAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Self::bind(&SocketAddr::new(host, 0).to_string(), key).await
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr().expect("a bound socket has an address")
    }

    pub fn dropped(&self) -> Dropped {
        self.links.dropped
    }

    /// Sends at most [`crate::MAX_PAYLOAD_BYTES`] without waiting. A failure is one more lost datagram.
    pub fn send(&mut self, to: SocketAddr, payload: &[u8]) {
        let _ = self.try_send(to, payload);
    }

    /// Like [`Socket::send`] for each payload, but much cheaper if all except the last are equally long.
    pub fn send_all(&mut self, to: SocketAddr, payloads: impl IntoIterator<Item = Vec<u8>>) {
        let datagrams: Vec<_> = payloads.into_iter().map(|payload| self.links.seal(to, &payload)).collect();
        for train in train::split(&datagrams) {
            // Some routes, such as those through IPsec, refuse a train.
            if train.len() == 1 || !self.knows_trains || train::send(&self.socket, to, train).is_err() {
                train.iter().for_each(|datagram| _ = self.transmit(to, datagram));
            }
        }
    }

    pub(crate) fn try_send(&mut self, to: SocketAddr, payload: &[u8]) -> io::Result<()> {
        let datagram = self.links.seal(to, payload);
        self.transmit(to, &datagram)
    }

    /// Lets this socket send to a broadcast address or a multicast group, and hear what others send there: to its own
    /// port, or to the group's if its own was left to the system.
    pub(crate) fn join(&mut self, mut group: SocketAddr) -> io::Result<()> {
        let own = self.local_addr();
        SockRef::from(&self.socket).set_broadcast(true)?;
        group.set_port(if self.has_any_port { group.port() } else { own.port() });
        if self.groups.iter().any(|(known, _)| *known == group) {
            return Ok(());
        }
        // A socket that is bound to one address hears no group, so a second one listens, which others may share.
        let ear = (self.has_any_port || !own.ip().is_unspecified()).then(|| open(group, true)).transpose()?;
        let listener = ear.as_ref().unwrap_or(&self.socket);
        match (group.ip(), own.ip()) {
            (IpAddr::V4(group), IpAddr::V4(own)) if group.is_multicast() => {
                listener.join_multicast_v4(group, own)?
            }
            (IpAddr::V6(group), _) if group.is_multicast() => listener.join_multicast_v6(&group, 0)?,
            _ => {}
        }
        self.groups.push((group, ear));
        Ok(())
    }

    fn transmit(&self, to: SocketAddr, datagram: &[u8]) -> io::Result<()> {
        // Not `try_send_to`, which refuses until the runtime has polled a new socket once.
        SockRef::from(&self.socket).send_to(datagram, &to.into()).map(drop)
    }

    /// The next payload and its source. Safe to cancel. Peers get their tickets only while this is polled.
    pub async fn recv(&mut self) -> (SocketAddr, Vec<u8>) {
        loop {
            if let Some(payload) = self.accepted.pop_front() {
                return payload;
            }
            let readable = poll_fn(|context| {
                let mut sockets =
                    [&self.socket].into_iter().chain(self.groups.iter().flat_map(|(_, ear)| ear));
                sockets
                    .find(|socket| socket.poll_recv_ready(context).is_ready())
                    .map_or(Poll::Pending, Poll::Ready)
            });
            // An error here is a false alarm, or reports on an earlier send to a peer that is down.
            let Ok(arrival) = train::receive(readable.await, &mut self.buffer) else { continue };
            let from = arrival.from;
            for datagram in arrival.datagrams(&self.buffer) {
                match self.links.open(from, datagram) {
                    Verdict::Deliver(payload) => self.accepted.push_back((from, payload.to_vec())),
                    Verdict::Send(to, datagram) => _ = self.transmit(to, &datagram),
                    Verdict::Refuse(cause) => warn_once(&mut self.warned, from, cause),
                    Verdict::Ignore => {}
                }
            }
        }
    }

    /// The next payload that decodes as a `T`. Others count as malformed. Safe to cancel.
    pub async fn recv_message<T: DeserializeOwned>(&mut self) -> (SocketAddr, T) {
        loop {
            let (from, payload) = self.recv().await;
            match peakflock_core::codec::decode(&payload) {
                Ok(message) => return (from, message),
                Err(_) => self.links.dropped.malformed += 1,
            }
        }
    }
}

fn warn_once(warned: &mut Vec<(IpAddr, Mismatch)>, from: SocketAddr, cause: Mismatch) {
    let warning = (from.ip(), cause);
    if cause != Mismatch::Foreign && warned.len() < MAX_WARNINGS && !warned.contains(&warning) {
        warned.push(warning);
        tracing::warn!("ignoring datagrams from {from}: {cause}");
    }
}

fn open(local: SocketAddr, is_shared: bool) -> io::Result<UdpSocket> {
    let socket = socket2::Socket::new(Domain::for_address(local), Type::DGRAM, None)?;
    let _ = socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES);
    socket.set_reuse_address(is_shared)?;
    socket.set_nonblocking(true)?;
    socket.bind(&local.into())?;
    UdpSocket::from_std(socket.into())
}
