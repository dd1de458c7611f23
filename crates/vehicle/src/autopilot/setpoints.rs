//! An order as each autopilot must be told it. Every move is a velocity, which lapses if the agent dies.

use peakflock_core::Vec2;
use peakflock_telemetry::dialect::{
    MavFrame, MavMessage, PositionTargetTypemask, SET_POSITION_TARGET_GLOBAL_INT_DATA,
    SET_POSITION_TARGET_LOCAL_NED_DATA,
};

use super::{firmware::Firmware, roll_call::Node};

/// PX4 leaves OFFBOARD at under two a second, whatever the tick is.
const SECONDS_APART: f64 = 0.1;
/// A set bit means "ignore". With the yaw not ignored, Rover would go astern on any course to the south.
const VELOCITY_ONLY: u16 = 3527;
const POSITION_ONLY: u16 = 3576;
/// Metres a second. Rover steers by a velocity's direction, which below this is noise, and at zero is north.
const SLOWEST: f64 = 0.05;
/// Rover's velocity lapses in this long. So a position that is older is not needed to stop it, and would lead it back.
const LAPSE_SECONDS: f64 = 3.0;

/// How Rover is being kept still.
#[derive(Clone, Copy)]
enum Hold {
    Needed,
    /// At these degrees, since then.
    At(Vec2, f64),
}

pub(super) struct Setpoints {
    firmware: Firmware,
    target: Node,
    /// Metres a second east and north, and until when.
    order: Option<(Vec2, f64)>,
    hold: Hold,
    /// The vehicle's last known degrees, and when they came.
    pub(super) position: Option<(Vec2, f64)>,
    pub(super) due: f64,
}

impl Setpoints {
    pub(super) fn new(firmware: Firmware, target: Node) -> Self {
        Self { firmware, target, order: None, hold: Hold::Needed, position: None, due: 0.0 }
    }

    /// With no order, the vehicle is to stop.
    pub(super) fn replace(&mut self, order: Option<(Vec2, f64)>) {
        self.order = order;
    }

    /// What to send now. An order from before the pilot took over is never taken up again.
    pub(super) fn next(&mut self, now: f64, has_control: bool) -> Option<MavMessage> {
        self.due = now + SECONDS_APART;
        self.order = self.order.filter(|&(_, until)| has_control && now < until);
        let velocity = self.order.map_or(Vec2::zeros(), |(velocity, _)| velocity);
        match self.firmware {
            // PX4 cannot be put into OFFBOARD unless setpoints are already coming.
            Firmware::Px4 => Some(self.velocity(now, velocity)),
            Firmware::Rover if has_control && velocity.norm() < SLOWEST => self.hold(now),
            Firmware::Rover | Firmware::Copter => {
                self.hold = Hold::Needed;
                has_control.then(|| self.velocity(now, velocity))
            }
        }
    }

    fn velocity(&self, now: f64, velocity: Vec2) -> MavMessage {
        MavMessage::SET_POSITION_TARGET_LOCAL_NED(SET_POSITION_TARGET_LOCAL_NED_DATA {
            time_boot_ms: (now * 1e3) as u32,
            target_system: self.target.system,
            target_component: self.target.component,
            coordinate_frame: MavFrame::MAV_FRAME_LOCAL_NED,
            type_mask: PositionTargetTypemask::from_bits_retain(VELOCITY_ONLY),
            vx: velocity.y as f32,
            vy: velocity.x as f32,
            ..Default::default()
        })
    }

    /// The place where it was told to stop. That never lapses, so it is repeated only in case it was lost.
    fn hold(&mut self, now: f64) -> Option<MavMessage> {
        if let (Hold::Needed, Some((degrees, _))) =
            (self.hold, self.position.filter(|(_, came)| now - came < LAPSE_SECONDS))
        {
            self.hold = Hold::At(degrees, now);
        }
        let Hold::At(degrees, since) = self.hold else { return None };
        #[expect(deprecated, reason = "older ArduPilot knows only the frames that end in INT")]
        let coordinate_frame = MavFrame::MAV_FRAME_GLOBAL_RELATIVE_ALT_INT;
        (now - since < LAPSE_SECONDS).then(|| {
            MavMessage::SET_POSITION_TARGET_GLOBAL_INT(SET_POSITION_TARGET_GLOBAL_INT_DATA {
                time_boot_ms: (now * 1e3) as u32,
                target_system: self.target.system,
                target_component: self.target.component,
                coordinate_frame,
                type_mask: PositionTargetTypemask::from_bits_retain(POSITION_ONLY),
                lon_int: (degrees.x * 1e7).round() as i32,
                lat_int: (degrees.y * 1e7).round() as i32,
                ..Default::default()
            })
        })
    }
}
