//! Which of an autopilot's positions to believe.

use peakflock_core::Vec2;

use crate::dialect::{GpsFixType, MavMessage};

/// A receiver's word on its fix holds this long. The slowest usual stream gives one a second.
const FIX_SECONDS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// The longitude and latitude, unless there is no fix.
    pub degrees: Option<Vec2>,
    pub seconds_since_boot: f64,
}

/// `GLOBAL_POSITION_INT` does not say whether it is valid, so it counts only while a receiver has a fix in three
/// dimensions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gps {
    /// When the first and the second receiver last had a fix, if they still do.
    fixed: [Option<f64>; 2],
}

impl Gps {
    /// Takes one autopilot's message, which came at `now` seconds.
    pub fn take(&mut self, now: f64, message: &MavMessage) -> Option<Position> {
        let fixed = |kind| (kind as u8 >= GpsFixType::GPS_FIX_TYPE_3D_FIX as u8).then_some(now);
        match message {
            MavMessage::GPS_RAW_INT(gps) => self.fixed[0] = fixed(gps.fix_type),
            MavMessage::GPS2_RAW(gps) => self.fixed[1] = fixed(gps.fix_type),
            MavMessage::GLOBAL_POSITION_INT(at) => {
                let degrees = Vec2::new(at.lon.into(), at.lat.into()) / 1e7;
                let is_a_place =
                    degrees != Vec2::zeros() && degrees.x.abs() <= 180.0 && degrees.y.abs() <= 90.0;
                let has_fix = self.fixed.iter().flatten().any(|then| now - then < FIX_SECONDS);
                return Some(Position {
                    degrees: (is_a_place && has_fix).then_some(degrees),
                    seconds_since_boot: f64::from(at.time_boot_ms) / 1e3,
                });
            }
            _ => {}
        }
        None
    }
}
