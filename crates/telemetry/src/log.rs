//! A `.tlog`, in which each frame follows eight bytes of its time: microseconds since 1970, most significant first.

use std::collections::{BTreeMap, BTreeSet};

use mavlink::{MAVLinkMessageRaw, MavlinkReader, Message, consts::MAX_FRAME_SIZE};
use peakflock_core::Vec2;

use crate::{Channel, Gps, dialect::MavMessage, sensor_in};

const STAMP_BYTES: usize = 8;
/// A reading is placed only between two fixes that are at most this far apart. Slow radios log one a second, and lose some.
const LONGEST_GAP_SECONDS: f64 = 5.0;

/// A reading, and where its vehicle was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogRow {
    pub system: u32,
    pub unix_seconds: f64,
    /// The longitude and latitude, if the vehicle had a fix.
    pub degrees: Option<Vec2>,
    pub value: f64,
}

pub struct TelemetryLog(pub Vec<u8>);

struct Record {
    unix_seconds: f64,
    frame: MAVLinkMessageRaw,
}

impl TelemetryLog {
    /// Whether these first bytes of a file hold a whole record.
    pub fn starts(head: &[u8]) -> bool {
        // A time begins with a zero, and a table or a raster seldom does.
        head.first() == Some(&0) && records(head).next().is_some()
    }

    /// The channels that are usually a sensor's.
    pub fn sensors(&self) -> Vec<String> {
        let names = self.messages().filter_map(|(_, _, message)| sensor_in(&message).map(str::to_owned));
        let mut distinct = BTreeSet::new();
        distinct.extend(names);
        distinct.into_iter().collect()
    }

    /// Each reading is placed on the line between its own vehicle's fixes before and after it.
    pub fn rows(&self, channel: &Channel) -> Result<Vec<LogRow>, String> {
        struct System {
            channel: Channel,
            gps: Gps,
            last: Option<(f64, Vec2)>,
            unplaced: Vec<usize>,
        }
        let mut rows: Vec<LogRow> = Vec::new();
        let mut systems = BTreeMap::new();
        for (now, id, message) in self.messages() {
            let fresh =
                || System { channel: channel.clone(), gps: Gps::default(), last: None, unplaced: Vec::new() };
            let system = systems.entry(id).or_insert_with(fresh);
            if let Some(value) = system.channel.read(&message)? {
                system.unplaced.push(rows.len());
                rows.push(LogRow { system: id, unix_seconds: now, degrees: None, value });
            }
            let Some(position) = system.gps.take(now, &message) else { continue };
            let before = std::mem::replace(&mut system.last, position.degrees.map(|degrees| (now, degrees)));
            let before = before.filter(|(then, _)| (0.0..=LONGEST_GAP_SECONDS).contains(&(now - then)));
            for row in system.unplaced.drain(..) {
                rows[row].degrees = before.zip(position.degrees).map(|((then, from), to)| {
                    let share = (rows[row].unix_seconds - then) / (now - then).max(f64::MIN_POSITIVE);
                    let crosses_the_antimeridian = (to.x - from.x).abs() > 180.0;
                    if crosses_the_antimeridian { to } else { from.lerp(&to, share.clamp(0.0, 1.0)) }
                });
            }
        }
        Ok(rows)
    }

    fn messages(&self) -> impl Iterator<Item = (f64, u32, MavMessage)> {
        records(&self.0).filter_map(|Record { unix_seconds, frame }| {
            let message = MavMessage::parse(frame.version(), frame.message_id(), frame.payload()).ok()?;
            Some((unix_seconds, frame.system_id(), message))
        })
    }
}

/// Damage and unknown messages are stepped over, a byte at a time.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record> {
    std::iter::from_fn(move || {
        loop {
            let (stamp, rest) = bytes.split_first_chunk::<STAMP_BYTES>()?;
            let Some((frame, length)) = (stamp[0] == 0).then(|| frame_at(rest)).flatten() else {
                bytes = &bytes[1..];
                continue;
            };
            bytes = &rest[length..];
            return Some(Record { unix_seconds: u64::from_be_bytes(*stamp) as f64 / 1e6, frame });
        }
    })
}

/// The frame with which the bytes begin, and its length.
fn frame_at(bytes: &[u8]) -> Option<(MAVLinkMessageRaw, usize)> {
    bytes.first().filter(|&first| [mavlink::MAV_STX, mavlink::MAV_STX_V2].contains(first))?;
    let window = &bytes[..bytes.len().min(MAX_FRAME_SIZE)];
    let frame = MavlinkReader::with_capacity(0, window).read_any_raw_message::<MavMessage>().ok()?;
    let raw = crate::bytes_of(&frame);
    let length = bytes.starts_with(raw).then_some(raw.len())?;
    Some((frame, length))
}
