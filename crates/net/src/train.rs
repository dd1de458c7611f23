//! Trains: datagrams to one address that pass through the system as one, and are separate only on the wire.
//!
//! A datagram costs the system more than its bytes do. Linux takes up to 64 of one length in a call, the last of which may be
//! shorter, and hands them over as they came (UDP GSO and GRO). Elsewhere each goes alone.

use std::{io, net::SocketAddr};

use tokio::net::UdpSocket;

use crate::MAX_DATAGRAM_BYTES;

/// The most that one call can give, as a train must fit one IP packet.
pub(crate) const MAX_TRAIN_BYTES: usize = u16::MAX as usize;
const MAX_DATAGRAMS: usize = MAX_TRAIN_BYTES / MAX_DATAGRAM_BYTES;

/// What one call has put at the start of a buffer.
pub(crate) struct Arrival {
    pub(crate) from: SocketAddr,
    length: usize,
    /// The length of each datagram but the last.
    stride: usize,
}

impl Arrival {
    /// An empty datagram counts as one, like any other junk.
    pub(crate) fn datagrams<'a>(&self, buffer: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let train = &buffer[..self.length];
        train.chunks(self.stride.max(1)).chain(train.is_empty().then_some(train))
    }
}

/// Splits datagrams, in their order, into runs that may each go as a train.
pub(crate) fn split(datagrams: &[Vec<u8>]) -> impl Iterator<Item = &[Vec<u8>]> {
    let longest = datagrams.iter().map(Vec::len).max();
    datagrams
        .chunk_by(move |before, _| Some(before.len()) == longest)
        .flat_map(|run| run.chunks(MAX_DATAGRAMS))
}

pub(crate) use system::{allow, receive, send};

#[cfg(target_os = "linux")]
mod system {
    use std::{
        io::{IoSlice, IoSliceMut},
        os::fd::AsRawFd,
    };

    use nix::sys::socket::{
        ControlMessage, ControlMessageOwned, MsgFlags, SockaddrStorage, getsockopt, recvmsg, sendmsg,
        setsockopt, sockopt::UdpGroSegment,
    };
    use tokio::io::Interest;

    use super::*;

    /// Says whether the system knows trains. One that does not would send a train as one long datagram.
    pub(crate) fn allow(socket: &UdpSocket) -> bool {
        setsockopt(socket, UdpGroSegment, &true).and_then(|()| getsockopt(socket, UdpGroSegment)) == Ok(true)
    }

    pub(crate) fn send(socket: &UdpSocket, to: SocketAddr, train: &[Vec<u8>]) -> io::Result<()> {
        let datagrams: Vec<_> = train.iter().map(|datagram| IoSlice::new(datagram)).collect();
        let stride = train[0].len() as u16;
        let control = [ControlMessage::UdpGsoSegments(&stride)];
        sendmsg(
            socket.as_raw_fd(),
            &datagrams,
            &control,
            MsgFlags::empty(),
            Some(&SockaddrStorage::from(to)),
        )?;
        Ok(())
    }

    pub(crate) fn receive(socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<Arrival> {
        socket.try_io(Interest::READABLE, || {
            let mut control = nix::cmsg_space!(i32);
            let mut buffers = [IoSliceMut::new(buffer)];
            let message = recvmsg::<SockaddrStorage>(
                socket.as_raw_fd(),
                &mut buffers,
                Some(&mut control),
                MsgFlags::empty(),
            )?;
            let stride = message.cmsgs()?.find_map(|control| match control {
                ControlMessageOwned::UdpGroSegments(stride) => Some(stride as usize),
                _ => None,
            });
            let from = message.address.and_then(|from| {
                from.as_sockaddr_in().map(|&v4| v4.into()).or(from.as_sockaddr_in6().map(|&v6| v6.into()))
            });
            let from = from.ok_or(io::ErrorKind::InvalidData)?;
            Ok(Arrival { from, length: message.bytes, stride: stride.unwrap_or(message.bytes) })
        })
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::*;

    pub(crate) fn allow(_: &UdpSocket) -> bool {
        false
    }

    pub(crate) fn send(_: &UdpSocket, _: SocketAddr, _: &[Vec<u8>]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn receive(socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<Arrival> {
        socket.try_recv_from(buffer).map(|(length, from)| Arrival { from, length, stride: length })
    }
}
