//! Positions and readings out of MAVLink messages, in one way for a live link and for a log.

mod channel;
mod gps;
mod log;

pub use channel::{Channel, sensor_in};
pub use gps::{Gps, Position};
pub use log::{LogRow, TelemetryLog};
pub use mavlink::{self, dialects::ardupilotmega as dialect};

/// A frame as it was sent.
pub fn bytes_of(frame: &mavlink::MAVLinkMessageRaw) -> &[u8] {
    match frame {
        mavlink::MAVLinkMessageRaw::V1(frame) => frame.raw_bytes(),
        mavlink::MAVLinkMessageRaw::V2(frame) => frame.raw_bytes(),
    }
}
