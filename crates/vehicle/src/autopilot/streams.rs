//! Asking for the messages that are needed, and again whenever a reboot or a ground station has slowed them.

use peakflock_telemetry::{
    dialect::{
        COMMAND_LONG_DATA, GLOBAL_POSITION_INT_DATA, GPS_RAW_INT_DATA, MavCmd, MavMessage, SYS_STATUS_DATA,
    },
    mavlink::MessageData,
};

use super::roll_call::Node;

/// Messages a second. Together they take under a fifth of a 57,600 baud link.
const RATES: [(u32, f64); 3] =
    [(GLOBAL_POSITION_INT_DATA::ID, 10.0), (GPS_RAW_INT_DATA::ID, 2.0), (SYS_STATUS_DATA::ID, 1.0)];
const SENSOR_RATE: f64 = 5.0;
/// A stream is asked for again if under half of it came in this long.
const COUNTING_SECONDS: f64 = 2.0;

pub(super) struct Streams {
    /// Each one's message, its rate, and how many have come since the last count.
    wanted: Vec<(u32, f64, f64)>,
    due: f64,
}

impl Streams {
    pub(super) fn new(sensor: Option<u32>) -> Self {
        let sensor = sensor.filter(|&id| RATES.iter().all(|&(other, _)| other != id));
        let wanted = RATES.into_iter().chain(sensor.map(|id| (id, SENSOR_RATE)));
        Self { wanted: wanted.map(|(id, rate)| (id, rate, 0.0)).collect(), due: 0.0 }
    }

    pub(super) fn count(&mut self, message: u32) {
        self.wanted.iter_mut().filter(|(id, ..)| *id == message).for_each(|(.., count)| *count += 1.0);
    }

    pub(super) fn step(&mut self, now: f64, target: Node, outbox: &mut Vec<MavMessage>) {
        if now < self.due {
            return;
        }
        self.due = now + COUNTING_SECONDS;
        for (id, rate, count) in &mut self.wanted {
            if std::mem::take(count) < *rate * COUNTING_SECONDS / 2.0 {
                outbox.push(command(target, MavCmd::MAV_CMD_SET_MESSAGE_INTERVAL, *id, 1e6 / *rate));
            }
        }
    }
}

/// A request about a message, which is the only kind of command that is ever sent.
pub(super) fn command(target: Node, command: MavCmd, message: u32, microseconds: f64) -> MavMessage {
    MavMessage::COMMAND_LONG(COMMAND_LONG_DATA {
        target_system: target.system,
        target_component: target.component,
        command,
        param1: message as f32,
        param2: microseconds as f32,
        ..Default::default()
    })
}
