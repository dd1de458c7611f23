//! A bad network between agents and their field-server, on one port of loopback.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use peakflock_core::random::{Stream, stream};
use rand::RngExt;
use tokio::{
    net::{TcpListener, TcpStream, UdpSocket},
    sync::oneshot,
};

/// What happens to each datagram, in either direction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weather {
    pub(crate) loss: f64,
    pub(crate) duplication: f64,
    /// The chance of being held back behind later datagrams.
    pub(crate) reordering: f64,
    pub(crate) delay: Duration,
}

impl Weather {
    /// Keeps a lockstep run going for long enough to interfere with it, at no cost in CPU time.
    pub(crate) fn slow() -> Self {
        Self { delay: Duration::from_millis(15), ..Self::default() }
    }
}

type Shared = Arc<Mutex<(Weather, Stream)>>;

pub(crate) struct Proxy {
    pub(crate) address: String,
    shared: Shared,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Proxy {
    pub(crate) fn start(server: &str, weather: Weather) -> Self {
        let server: SocketAddr = server.parse().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (listener, front) = runtime.block_on(bind_both());
        let address = listener.local_addr().unwrap().to_string();
        let shared = Arc::new(Mutex::new((weather, stream(1, "proxy", &[]))));
        runtime.spawn(relay_connections(listener, server));
        runtime.spawn(relay_datagrams(Arc::new(front), server, shared.clone()));
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || runtime.block_on(stopped));
        Self { address, shared, _stop_on_drop: stop }
    }

    pub(crate) fn set(&self, weather: Weather) {
        self.shared.lock().unwrap().0 = weather;
    }
}

async fn bind_both() -> (TcpListener, UdpSocket) {
    loop {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        if let Ok(socket) = UdpSocket::bind(listener.local_addr().unwrap()).await {
            return (listener, socket);
        }
    }
}

async fn relay_connections(listener: TcpListener, server: SocketAddr) {
    while let Ok((mut client, _)) = listener.accept().await {
        tokio::spawn(async move {
            let mut upstream = TcpStream::connect(server).await?;
            client.set_nodelay(true).and(upstream.set_nodelay(true))?;
            tokio::io::copy_bidirectional(&mut client, &mut upstream).await
        });
    }
}

async fn relay_datagrams(front: Arc<UdpSocket>, server: SocketAddr, shared: Shared) {
    let (mut backs, mut buffer) = (HashMap::new(), [0; 2048]);
    while let Ok((length, client)) = front.recv_from(&mut buffer).await {
        assert!(length <= 1200, "a datagram of {length} bytes");
        if let Entry::Vacant(entry) = backs.entry(client) {
            let back = Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap());
            tokio::spawn(relay_back(back.clone(), front.clone(), client, shared.clone()));
            entry.insert(back);
        }
        forward(&backs[&client], &buffer[..length], server, &shared);
    }
}

async fn relay_back(back: Arc<UdpSocket>, front: Arc<UdpSocket>, client: SocketAddr, shared: Shared) {
    let mut buffer = [0; 1200];
    while let Ok(length) = back.recv(&mut buffer).await {
        forward(&front, &buffer[..length], client, &shared);
    }
}

fn forward(socket: &Arc<UdpSocket>, datagram: &[u8], to: SocketAddr, shared: &Shared) {
    let (weather, random) = &mut *shared.lock().unwrap();
    let copies =
        if random.random_bool(weather.loss) { 0 } else { 1 + random.random_bool(weather.duplication) as u8 };
    for _ in 0..copies {
        let held = if random.random_bool(weather.reordering) { random.random_range(1..20) } else { 0 };
        let (socket, datagram, delay) =
            (socket.clone(), datagram.to_vec(), weather.delay + Duration::from_millis(held));
        tokio::spawn(async move {
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            socket.send_to(&datagram, to).await
        });
    }
}
