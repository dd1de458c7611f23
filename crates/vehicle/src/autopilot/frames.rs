//! Messages out of a stream of bytes, with a count of what lay between them.

use std::io::{self, Read};

use peakflock_telemetry::{
    bytes_of,
    dialect::MavMessage,
    mavlink::{MAV_STX_V2, MavlinkReader, Message, consts::MAX_FRAME_SIZE, error::MessageReadError},
};

use super::roll_call::Node;

/// What an unsigned frame of version 2 has besides its payload, and what a signature adds.
const FRAMING_BYTES: usize = 12;
const SIGNATURE_BYTES: usize = 13;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Skipped {
    pub(super) junk_bytes: u64,
    pub(super) unknown_messages: u64,
}

pub(super) struct Frames<R>(MavlinkReader<Copied<R>>);

/// The reader skips in silence, so what it has been given is kept until it has been accounted for.
struct Copied<R> {
    source: R,
    unaccounted: Vec<u8>,
    skipped: Skipped,
}

impl<R: Read> Frames<R> {
    pub(super) fn new(source: R) -> Self {
        Self(MavlinkReader::new(Copied { source, unaccounted: Vec::new(), skipped: Skipped::default() }))
    }

    pub(super) fn source(&self) -> &R {
        &self.0.get_ref().source
    }

    /// What has been skipped since this was last asked.
    pub(super) fn take_skipped(&mut self) -> Skipped {
        std::mem::take(&mut self.0.get_mut().skipped)
    }

    /// The next frame's sender and message, unless this version cannot read it.
    pub(super) fn next(&mut self) -> io::Result<Option<(Node, MavMessage)>> {
        let frame = match self.0.read_any_raw_message::<MavMessage>() {
            Ok(frame) => frame,
            Err(MessageReadError::Io(error)) => return Err(error),
            Err(MessageReadError::Parse(_)) => return Ok(None),
        };
        let bytes = bytes_of(&frame);
        let copied = self.0.get_mut();
        if let Some(start) = copied.unaccounted.windows(bytes.len()).position(|window| window == bytes) {
            copied.skip(start);
            copied.unaccounted.drain(..bytes.len());
        }
        let message = MavMessage::parse(frame.version(), frame.message_id(), frame.payload()).ok();
        let sender = u8::try_from(frame.system_id())
            .ok()
            .map(|system| Node { system, component: frame.component_id() });
        copied.skipped.unknown_messages += u64::from(message.is_none());
        Ok(sender.zip(message))
    }
}

impl<R> Copied<R> {
    /// The checksum of a message that is not known cannot be tested, so it is told from junk by its header alone.
    fn skip(&mut self, count: usize) {
        let mut rest = &self.unaccounted[..count];
        while !rest.is_empty() {
            let unknown = match *rest {
                [MAV_STX_V2, payload, signed @ (0 | 1), _, _, _, _, a, b, c, ..]
                    if MavMessage::default_message_from_id(u32::from_le_bytes([a, b, c, 0])).is_none() =>
                {
                    rest.get(FRAMING_BYTES + usize::from(payload) + usize::from(signed) * SIGNATURE_BYTES..)
                }
                _ => None,
            };
            *if unknown.is_some() {
                &mut self.skipped.unknown_messages
            } else {
                &mut self.skipped.junk_bytes
            } += 1;
            rest = unknown.unwrap_or(&rest[1..]);
        }
        self.unaccounted.drain(..count);
    }
}

impl<R: Read> Read for Copied<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The reader asks for more only when all that it holds is part of one frame.
        self.skip(self.unaccounted.len().saturating_sub(16 * MAX_FRAME_SIZE));
        let count = self.source.read(buffer)?;
        self.unaccounted.extend(&buffer[..count]);
        Ok(count)
    }
}
