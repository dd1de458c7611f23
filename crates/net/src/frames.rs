//! Length-delimited messages on an established connection, each tagged together with its position.

use std::{io, net::SocketAddr, time::Duration};

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use peakflock_core::codec;
use serde::{Serialize, de::DeserializeOwned};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{
    TcpStream,
    tcp::{OwnedReadHalf, OwnedWriteHalf},
};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::{Error, Key, key::TAG_BYTES};

/// With these, an idle connection to a host that has vanished fails in about ten seconds.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(4))
    .with_interval(Duration::from_secs(1))
    .with_retries(6);

/// An authenticated connection. Borrow or move its halves apart to send while waiting to receive.
pub struct Connection {
    pub sender: Sender,
    pub receiver: Receiver,
    pub peer: SocketAddr,
}

impl Connection {
    pub(crate) fn new(stream: TcpStream, sending: Key, receiving: Key) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
        let peer = stream.peer_addr()?;
        let (read, write) = stream.into_split();
        let framing = LengthDelimitedCodec::builder().max_frame_length(codec::MAX_DECODED_BYTES).new_codec();
        let tags = |key| Tags { key, position: 0 };
        let sender = Sender { frames: FramedWrite::new(write, framing.clone()), tags: tags(sending) };
        let receiver = Receiver { frames: FramedRead::new(read, framing), tags: tags(receiving) };
        Ok(Self { sender, receiver, peer })
    }

    pub async fn send<T: Serialize + ?Sized>(&mut self, message: &T) -> Result<(), Error> {
        self.sender.send(message).await
    }

    pub async fn recv<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        self.receiver.recv().await
    }
}

struct Tags {
    key: Key,
    position: u64,
}

impl Tags {
    fn next(&mut self, payload: &[u8]) -> blake3::Hash {
        self.position += 1;
        self.key.tag(&[&self.position.to_le_bytes(), payload])
    }
}

pub struct Sender {
    frames: FramedWrite<OwnedWriteHalf, LengthDelimitedCodec>,
    tags: Tags,
}

impl Sender {
    /// After an error or a cancelled call, the connection is of no further use.
    pub async fn send<T: Serialize + ?Sized>(&mut self, message: &T) -> Result<(), Error> {
        let mut frame = codec::encode(message);
        let tag = self.tags.next(&frame);
        frame.extend(tag.as_bytes());
        Ok(self.frames.send(Bytes::from(frame)).await?)
    }
}

pub struct Receiver {
    frames: FramedRead<OwnedReadHalf, LengthDelimitedCodec>,
    tags: Tags,
}

impl Receiver {
    /// Safe to cancel. After an error, the connection is of no further use.
    pub async fn recv<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let frame = self.frames.next().await.ok_or(Error::Closed)??;
        match frame.split_last_chunk::<TAG_BYTES>() {
            Some((payload, tag)) if self.tags.next(payload) == *tag => Ok(codec::decode(payload)?),
            _ => Err(Error::Forged),
        }
    }
}
