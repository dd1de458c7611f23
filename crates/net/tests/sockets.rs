//! The drivers, on real loopback sockets.

use std::time::Duration;

use peakflock_net::{
    Dropped, Error, Key, Listener, MAX_DATAGRAM_BYTES, MAX_PAYLOAD_BYTES, Mesh, Mismatch, Service, Socket,
    connect,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

const PATIENCE: Duration = Duration::from_secs(60);

fn key(letter: u8) -> Key {
    Key::from_secret(&[letter; 32]).unwrap()
}

async fn listen(key: &Key) -> (Listener, String) {
    let listener = Listener::bind("127.0.0.1:0", Service::Coordinator, key).await.unwrap();
    let address = listener.local_addr().to_string();
    (listener, address)
}

#[tokio::test]
async fn messages_cross_a_connection_while_a_stranger_idles() {
    let (mut listener, address) = listen(&key(b'a')).await;
    let _stranger = TcpStream::connect(&address).await.unwrap();
    let mut client = connect(&address, Service::Coordinator, &key(b'a'), PATIENCE).await.unwrap();
    let mut server = listener.accept().await;
    let large = vec![1.5_f64; 200_000];
    let (sent, received) = tokio::join!(client.send(&large), server.recv::<Vec<f64>>());
    assert_eq!((sent.unwrap(), received.unwrap()), ((), large));
    server.send("thanks").await.unwrap();
    drop(server);
    assert_eq!(client.recv::<String>().await.unwrap(), "thanks");
    assert!(matches!(client.recv::<String>().await, Err(Error::Closed)));
}

#[tokio::test]
async fn the_joining_end_learns_why_it_is_refused() {
    let cases = [
        (key(b'a'), key(b'b'), Service::Coordinator, Mismatch::WrongKey),
        (key(b'a'), Key::default(), Service::Coordinator, Mismatch::KeyNeeded),
        (Key::default(), key(b'a'), Service::Coordinator, Mismatch::KeyUnexpected),
        (key(b'a'), key(b'a'), Service::FieldServer, Mismatch::Service(Service::FieldServer)),
    ];
    for (server_key, client_key, service, expected) in cases {
        let (_listener, address) = listen(&server_key).await;
        let error = connect(&address, service, &client_key, PATIENCE).await.err().unwrap();
        assert!(matches!(error, Error::Refused { cause, .. } if cause == expected), "{error}");
    }
}

#[tokio::test]
async fn a_frame_that_a_relay_repeats_is_refused() {
    let (mut listener, address) = listen(&key(b'a')).await;
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let relay_address = relay.local_addr().unwrap().to_string();
    let mut upstream = TcpStream::connect(&address).await.unwrap();
    let shared = key(b'a');
    let pass_handshake = async {
        let (mut downstream, _) = relay.accept().await.unwrap();
        for length in [23, 32] {
            let mut bytes = vec![0; length];
            downstream.read_exact(&mut bytes).await.unwrap();
            upstream.write_all(&bytes).await.unwrap();
            upstream.read_exact(&mut bytes).await.unwrap();
            downstream.write_all(&bytes).await.unwrap();
        }
        downstream
    };
    let (client, mut downstream) =
        tokio::join!(connect(&relay_address, Service::Coordinator, &shared, PATIENCE), pass_handshake);
    client.unwrap().send(&7_u8).await.unwrap();
    let mut frame = Vec::new();
    downstream.read_to_end(&mut frame).await.unwrap();
    upstream.write_all(&frame.repeat(2)).await.unwrap();

    let mut server = listener.accept().await;
    assert_eq!(server.recv::<u8>().await.unwrap(), 7);
    assert!(matches!(server.recv::<u8>().await, Err(Error::Forged)));
}

#[tokio::test]
async fn only_a_key_opens_more_than_loopback() {
    let none = Key::default();
    assert!(matches!(Socket::bind("0.0.0.0:0", &none).await, Err(Error::Exposed(_))));
    assert!(matches!(Listener::bind("[::]:0", Service::FieldServer, &none).await, Err(Error::Exposed(_))));
    assert!(matches!(Socket::bind("7400", &none).await, Err(Error::Address(_))));
}

#[tokio::test]
async fn a_peer_is_reached_by_name_before_and_after_it_restarts() {
    let mut receiver = Mesh::bind("127.0.0.1:0", &[], &key(b'a')).await.unwrap();
    let address = receiver.local_addr();
    let peers = [format!("localhost:{}", address.port())];
    let mut sender = Mesh::bind("127.0.0.1:0", &peers, &key(b'a')).await.unwrap();
    for payload in [&b"before"[..], b"after"] {
        let exchange = async {
            loop {
                sender.broadcast(payload);
                tokio::select! {
                    heard = receiver.recv() => break heard,
                    _ = sender.recv() => {}
                    () = tokio::time::sleep(Duration::from_millis(20)) => {}
                }
            }
        };
        assert_eq!(tokio::time::timeout(PATIENCE, exchange).await.unwrap(), payload);
        drop(receiver);
        receiver = Mesh::bind(&address.to_string(), &[], &key(b'a')).await.unwrap();
    }
}

/// More than one train holds, with short and empty ones among them.
fn payloads() -> Vec<Vec<u8>> {
    let lengths =
        [vec![MAX_PAYLOAD_BYTES; 60], vec![5, 0, 700, MAX_PAYLOAD_BYTES, 700, MAX_PAYLOAD_BYTES]].concat();
    (0..).zip(lengths).map(|(fill, length)| vec![fill; length]).collect()
}

#[tokio::test]
async fn payloads_sent_together_arrive_one_by_one_and_in_order() {
    let mut sender = Socket::bind("127.0.0.1:0", &key(b'a')).await.unwrap();
    let mut receiver = Socket::bind("127.0.0.1:0", &key(b'a')).await.unwrap();
    let exchange = async {
        // The first earns the link its ticket.
        sender.send(receiver.local_addr(), b"");
        tokio::select! {
            _ = receiver.recv() => {}
            _ = sender.recv() => panic!("nothing was sent to the sender"),
        }
        sender.send_all(receiver.local_addr(), payloads());
        for payload in payloads() {
            assert_eq!(receiver.recv().await, (sender.local_addr(), payload));
        }
    };
    tokio::time::timeout(PATIENCE, exchange).await.unwrap();
    assert_eq!(receiver.dropped(), Dropped::default());
}

#[tokio::test]
async fn payloads_sent_together_are_separate_datagrams_to_a_plain_socket() {
    let plain = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    plain.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut sender = Socket::bind("127.0.0.1:0", &key(b'a')).await.unwrap();
    sender.send_all(plain.local_addr().unwrap(), payloads());
    for payload in payloads() {
        let length = plain.recv(&mut [0; 4 * MAX_DATAGRAM_BYTES]).unwrap();
        assert_eq!(length, payload.len() + MAX_DATAGRAM_BYTES - MAX_PAYLOAD_BYTES);
    }
}
