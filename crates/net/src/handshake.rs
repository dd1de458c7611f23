//! How a connection starts: each end proves that it holds the key, over numbers that both have just drawn.

use std::io;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    Connection, Key, Mismatch, Service,
    envelope::{PREAMBLE_BYTES, check_preamble, preamble},
    key::{TAG_BYTES, random_bytes},
};

const NONCE_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Client,
    Server,
}

/// The outer error may pass; the inner one will not. Until it succeeds, only fixed amounts are read.
pub(crate) async fn shake(
    mut stream: TcpStream,
    side: Side,
    service: Service,
    key: &Key,
) -> io::Result<Result<Connection, Mismatch>> {
    let ours = random_bytes::<NONCE_BYTES>();
    stream.write_all(&[&preamble(key)[..], &[service as u8], &ours].concat()).await?;
    if let Err(cause) = check_preamble(key, &read::<PREAMBLE_BYTES>(&mut stream).await?) {
        return Ok(Err(refuse(stream, side, cause).await));
    }
    let [their_service, theirs @ ..] = read::<{ 1 + NONCE_BYTES }>(&mut stream).await?;
    if their_service != service as u8 {
        return Ok(Err(Mismatch::Service(service)));
    }

    let nonces = if side == Side::Client { [ours, theirs] } else { [theirs, ours] };
    let [upward, downward] = [b"client", b"server"].map(|from| key.derive(&[from, nonces.as_flattened()]));
    let (sending, receiving) = if side == Side::Client { (upward, downward) } else { (downward, upward) };
    let proof = sending.tag(&[b"proof"]);
    if side == Side::Client {
        stream.write_all(proof.as_bytes()).await?;
    }
    let proven = receiving.tag(&[b"proof"]) == read::<TAG_BYTES>(&mut stream).await?;
    if side == Side::Server {
        // A stranger gets no tag to test guesses of the key against.
        stream.write_all(if proven { proof.as_bytes() } else { &[0; TAG_BYTES] }).await?;
    }
    Ok(if proven { Ok(Connection::new(stream, sending, receiving)?) } else { Err(Mismatch::WrongKey) })
}

/// Closing with bytes unread resets a connection, which could destroy the greeting that explains the refusal.
async fn refuse(stream: TcpStream, side: Side, cause: Mismatch) -> Mismatch {
    if side == Side::Server && cause != Mismatch::Foreign {
        let _ = tokio::io::copy(&mut stream.take(1024), &mut tokio::io::sink()).await;
    }
    cause
}

async fn read<const N: usize>(stream: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}
