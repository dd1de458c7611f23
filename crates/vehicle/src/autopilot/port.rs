//! The socket or serial port to an autopilot. Threads read and write it, so that it can delay no order, and it is opened
//! again if it closes, as a USB port does when the autopilot reboots.

use std::{
    io::{self, ErrorKind},
    net::SocketAddr,
    sync::{self, Arc, Mutex, MutexGuard},
    thread::{self, JoinHandle},
    time::Instant,
};

use peakflock_telemetry::{
    dialect::{MavComponent, MavMessage},
    mavlink::{MAVLinkV2MessageRaw, MavHeader},
};
use tokio::sync::mpsc;

use super::{
    frames::Frames,
    roll_call::Node,
    transport::{Address, PATIENCE, Transport},
};
use crate::LinkCounts;

/// A busy autopilot sends a few hundred messages a second.
const QUEUED_IN: usize = 1024;
/// A second of setpoints. Any that waited longer would be stale.
const QUEUED_OUT: usize = 24;

/// A frame, and where it goes if the port listens for datagrams.
type Outgoing = (Option<SocketAddr>, Vec<u8>);

pub(super) struct Received {
    pub(super) came: Instant,
    pub(super) sender: Node,
    pub(super) message: MavMessage,
    origin: Option<SocketAddr>,
}

pub(super) struct Port {
    received: mpsc::Receiver<Received>,
    writer: Option<(sync::mpsc::SyncSender<Outgoing>, JoinHandle<()>)>,
    /// Where the autopilot's datagrams come from. The last sender of all could be a ground station.
    autopilot: Option<SocketAddr>,
    sequence: u8,
    counts: Arc<Mutex<LinkCounts>>,
}

impl Port {
    pub(super) fn open(address: Address) -> io::Result<Self> {
        let transport = address.open()?;
        let outlet = Arc::new(Mutex::new(Some(transport.try_clone()?)));
        let counts = [("junk_bytes", 0), ("unknown_messages", 0), ("reopenings", 0)];
        let counts = Arc::new(Mutex::new(LinkCounts::from(counts)));
        let (heard, received) = mpsc::channel(QUEUED_IN);
        let reader = Reader { address, outlet: outlet.clone(), counts: counts.clone(), heard };
        thread::spawn(move || reader.run(transport));
        let (queue, frames) = sync::mpsc::sync_channel::<Outgoing>(QUEUED_OUT);
        // A frame that cannot be written is one more that was lost.
        let writer = thread::spawn(move || {
            frames
                .into_iter()
                .for_each(|(to, frame)| _ = lock(&outlet).as_mut().map(|outlet| outlet.send(to, &frame)))
        });
        Ok(Self { received, writer: Some((queue, writer)), autopilot: None, sequence: 0, counts })
    }

    /// Safe to cancel.
    pub(super) async fn recv(&mut self) -> Received {
        self.received.recv().await.expect("the reader lasts until the port is closed")
    }

    pub(super) fn reply_to(&mut self, received: &Received) {
        self.autopilot = received.origin;
    }

    /// Speaks as the onboard computer of a `system`, without waiting.
    pub(super) fn send(&mut self, system: u8, message: &MavMessage) {
        let component_id = MavComponent::MAV_COMP_ID_ONBOARD_COMPUTER as u8;
        let mut frame = MAVLinkV2MessageRaw::new();
        frame.serialize_message(
            MavHeader { system_id: system.into(), component_id, sequence: self.sequence },
            message,
        );
        self.sequence = self.sequence.wrapping_add(1);
        self.writer
            .iter()
            .for_each(|(queue, _)| _ = queue.try_send((self.autopilot, frame.raw_bytes().to_vec())));
    }

    /// Waits until what has been sent is written.
    pub(super) fn close(&mut self) {
        self.received.close();
        if let Some((queue, writer)) = self.writer.take() {
            drop(queue);
            writer.join().expect("writing does not panic");
        }
    }

    pub(super) fn counts(&self) -> LinkCounts {
        lock(&self.counts).clone()
    }
}

struct Reader {
    address: Address,
    outlet: Arc<Mutex<Option<Transport>>>,
    counts: Arc<Mutex<LinkCounts>>,
    heard: mpsc::Sender<Received>,
}

impl Reader {
    fn run(self, transport: Transport) {
        let mut frames = Some(Frames::new(transport));
        while !self.heard.is_closed() {
            match frames.as_mut().map(|frames| self.read(frames)) {
                Some(Ok(())) => {}
                // The last is the report of an earlier datagram that found nobody listening.
                Some(Err(error))
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::ConnectionRefused
                    ) => {}
                Some(Err(error)) => {
                    tracing::warn!("{} has closed ({error}); trying to open it again", self.address);
                    frames = None;
                    // A serial port that is still held comes back under another name.
                    *lock(&self.outlet) = None;
                }
                None => {
                    thread::sleep(PATIENCE);
                    frames = self.reopen().ok();
                }
            }
        }
    }

    fn read(&self, frames: &mut Frames<Transport>) -> io::Result<()> {
        let next = frames.next();
        let skipped = frames.take_skipped();
        self.count("junk_bytes", skipped.junk_bytes);
        self.count("unknown_messages", skipped.unknown_messages);
        if let Some((sender, message)) = next? {
            let origin = if let Transport::Udp(_, origin) = frames.source() { *origin } else { None };
            let _ = self.heard.blocking_send(Received { came: Instant::now(), sender, message, origin });
        }
        Ok(())
    }

    fn reopen(&self) -> io::Result<Frames<Transport>> {
        let transport = self.address.open()?;
        *lock(&self.outlet) = Some(transport.try_clone()?);
        self.count("reopenings", 1);
        Ok(Frames::new(transport))
    }

    fn count(&self, name: &'static str, more: u64) {
        *lock(&self.counts).entry(name).or_default() += more;
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}
