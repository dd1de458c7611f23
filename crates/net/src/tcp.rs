//! Making and accepting authenticated connections.

use std::{
    collections::VecDeque,
    io,
    net::SocketAddr,
    time::{Duration, Instant},
};

use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::mpsc,
    task::{JoinHandle, JoinSet},
    time::{sleep, timeout},
};

use crate::{
    Connection, Error, Key, Mismatch, Service, address,
    handshake::{Side, shake},
};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
const CONNECT_LIMIT: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// After this long, a client says what it is waiting for.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// Enough for a whole swarm that joins at once.
const MAX_HANDSHAKES: usize = 512;
const BACKLOG: u32 = 1024;

/// Accepts connections, and hands over only those that prove the key.
pub struct Listener {
    local: SocketAddr,
    proven: mpsc::Receiver<Connection>,
    _accepting: JoinSet<()>,
}

impl Listener {
    pub async fn bind(address: &str, service: Service, key: &Key) -> Result<Self, Error> {
        let listener = address::listen(address, key, |local| {
            let socket = if local.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(local)?;
            socket.listen(BACKLOG)
        });
        let listener = listener.await?;
        let local = listener.local_addr()?;
        let (deliver, proven) = mpsc::channel(MAX_HANDSHAKES);
        let mut accepting = JoinSet::new();
        let key = key.clone();
        accepting.spawn(serve_newest(listener, MAX_HANDSHAKES, move |stream| {
            let key = key.clone();
            let deliver = deliver.clone();
            async move {
                let shaken = timeout(HANDSHAKE_LIMIT, shake(stream, Side::Server, service, &key)).await;
                deliver.send(shaken.ok()?.ok()?.ok()?).await.ok()
            }
        }));
        Ok(Self { local, proven, _accepting: accepting })
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }

    /// Safe to cancel.
    pub async fn accept(&mut self) -> Connection {
        self.proven.recv().await.expect("the accepting task lives as long as the listener")
    }
}

/// Serves each connection on a task of its own. Beyond `most`, it drops the oldest, so that idle strangers can neither
/// use up the process's file handles nor keep others out.
pub async fn serve_newest<F>(listener: TcpListener, most: usize, mut serve: impl FnMut(TcpStream) -> F)
where
    F: Future<Output: Send> + Send + 'static,
{
    let mut tasks = VecDeque::<JoinHandle<_>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely, until some connection closes.
            sleep(LONGEST_PAUSE).await;
            continue;
        };
        tasks.retain(|task| !task.is_finished());
        for oldest in tasks.drain(..(tasks.len() + 1).saturating_sub(most)) {
            oldest.abort();
            let _ = oldest.await;
        }
        tasks.push_back(tokio::spawn(serve(stream)));
    }
}

/// Connects to `HOST:PORT`, trying for as long as `patience` allows and looking the name up afresh each time.
/// A wrong key, version or service fails at once.
pub async fn connect(
    address: &str,
    service: Service,
    key: &Key,
    patience: Duration,
) -> Result<Connection, Error> {
    address::check_form(address)?;
    let start = Instant::now();
    let mut pause = Duration::from_millis(10);
    let mut told = false;
    loop {
        let cause = match attempt(address, service, key).await {
            Ok(answer) => {
                return answer.map_err(|cause| Error::Refused { address: address.to_owned(), cause });
            }
            Err(cause) => cause,
        };
        let waited = start.elapsed();
        if waited >= patience {
            return Err(Error::Unreachable { address: address.to_owned(), waited, cause });
        }
        if waited >= QUIET_WAIT && !std::mem::replace(&mut told, true) {
            tracing::info!("waiting for the {service} at {address}: {cause}");
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

async fn attempt(address: &str, service: Service, key: &Key) -> io::Result<Result<Connection, Mismatch>> {
    let mut outcome = Err(io::ErrorKind::NotFound.into());
    for server in address::resolve(address).await? {
        outcome =
            timeout(CONNECT_LIMIT, TcpStream::connect(server)).await.unwrap_or_else(|late| Err(late.into()));
        if outcome.is_ok() {
            break;
        }
    }
    let stream = outcome?;
    // Trying a closed port on this host again and again can pick that very port, and meet itself.
    if stream.local_addr()? == stream.peer_addr()? {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    timeout(HANDSHAKE_LIMIT, shake(stream, Side::Client, service, key)).await?
}
