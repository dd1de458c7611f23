//! What the link must know of the vehicle and of its mission.

use peakflock_core::Bounds;
use peakflock_geo::Earth;
use peakflock_telemetry::Channel;

pub struct Wiring {
    /// Where its readings are, unless a driver gives them.
    pub sensor: Option<Channel>,
    /// The autopilot's system id, if there are several on the link.
    pub system: Option<u8>,
    pub earth: Earth,
    /// The region's, and the margin that is kept inside any fence, in the local frame.
    pub bounds: Bounds,
    pub margin: f64,
    pub metres_per_unit: f64,
}
