//! Bytes to and from an autopilot, over UDP, TCP or a serial port.

use std::{
    fmt,
    io::{self, ErrorKind, Read, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket},
    str::FromStr,
    time::Duration,
};

/// How long a read, a write or a connection may take.
pub(super) const PATIENCE: Duration = Duration::from_millis(500);
/// That of a telemetry port, unless it has been changed.
const USUAL_BAUD: u32 = 57_600;

/// `udpin:HOST:PORT`, `udpout:HOST:PORT`, `tcpout:HOST:PORT` or `serial:DEVICE:BAUD`.
#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    UdpIn(String),
    UdpOut(String),
    TcpOut(String),
    Serial(String, u32),
}

/// One handle on an open port.
pub(super) enum Transport {
    /// With the sender of the last datagram.
    Udp(UdpSocket, Option<SocketAddr>),
    Tcp(TcpStream),
    Serial(Box<dyn serialport::SerialPort>),
}

impl Address {
    pub(super) fn open(&self) -> io::Result<Transport> {
        let resolve = |name: &str| name.to_socket_addrs()?.min().ok_or(io::Error::from(ErrorKind::NotFound));
        let udp = |socket: UdpSocket| {
            socket.set_read_timeout(Some(PATIENCE)).map(|()| Transport::Udp(socket, None))
        };
        match self {
            Self::UdpIn(name) => udp(UdpSocket::bind(resolve(name)?)?),
            Self::UdpOut(name) => {
                let to = resolve(name)?;
                let any: IpAddr =
                    if to.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
                let socket = UdpSocket::bind((any, 0))?;
                socket.connect(to).and_then(|()| udp(socket))
            }
            Self::TcpOut(name) => {
                let stream = TcpStream::connect_timeout(&resolve(name)?, 4 * PATIENCE)?;
                stream.set_nodelay(true)?;
                stream.set_read_timeout(Some(PATIENCE))?;
                stream.set_write_timeout(Some(PATIENCE)).map(|()| Transport::Tcp(stream))
            }
            Self::Serial(device, baud) => {
                Ok(Transport::Serial(serialport::new(device, *baud).timeout(PATIENCE).open()?))
            }
        }
    }
}

impl Transport {
    pub(super) fn try_clone(&self) -> io::Result<Self> {
        Ok(match self {
            Self::Udp(socket, _) => Self::Udp(socket.try_clone()?, None),
            Self::Tcp(stream) => Self::Tcp(stream.try_clone()?),
            Self::Serial(port) => Self::Serial(port.try_clone()?),
        })
    }

    /// A socket that listens can send only `to` someone.
    pub(super) fn send(&mut self, to: Option<SocketAddr>, frame: &[u8]) -> io::Result<()> {
        match self {
            Self::Udp(socket, _) => match to.filter(|_| socket.peer_addr().is_err()) {
                Some(to) => socket.send_to(frame, to).map(drop),
                None => socket.send(frame).map(drop),
            },
            Self::Tcp(stream) => stream.write_all(frame),
            Self::Serial(port) => port.write_all(frame),
        }
    }
}

impl Read for Transport {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Udp(socket, last) => match socket.recv_from(buffer)? {
                // An empty datagram is not the end of a stream.
                (0, _) => Err(ErrorKind::WouldBlock.into()),
                (count, sender) => {
                    *last = Some(sender);
                    Ok(count)
                }
            },
            Self::Tcp(stream) => stream.read(buffer),
            Self::Serial(port) => port.read(buffer),
        }
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, rest) = text.split_once(':').unwrap_or_default();
        // The names of devices may hold colons too.
        let numbered = rest.rsplit_once(':').and_then(|(name, number)| Some((name, number.parse().ok()?)));
        match (kind.to_lowercase().as_str(), numbered) {
            ("udpin", Some(_)) => Ok(Self::UdpIn(rest.into())),
            ("udpout", Some(_)) => Ok(Self::UdpOut(rest.into())),
            ("tcpout", Some(_)) => Ok(Self::TcpOut(rest.into())),
            ("serial", Some((device, baud))) => Ok(Self::Serial(device.into(), baud)),
            ("serial", None) if !rest.is_empty() => Ok(Self::Serial(rest.into(), USUAL_BAUD)),
            _ => Err("give udpin:HOST:PORT, udpout:HOST:PORT, tcpout:HOST:PORT or serial:DEVICE:BAUD"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UdpIn(name) => write!(out, "udpin:{name}"),
            Self::UdpOut(name) => write!(out, "udpout:{name}"),
            Self::TcpOut(name) => write!(out, "tcpout:{name}"),
            Self::Serial(device, baud) => write!(out, "serial:{device}:{baud}"),
        }
    }
}
