//! Which autopilot a heartbeat is from, and whether it follows setpoints.

use peakflock_telemetry::dialect::{HEARTBEAT_DATA, MavAutopilot, MavModeFlag, MavType};

const ROVER_GUIDED: u32 = 15;
const COPTER_GUIDED: u32 = 4;
/// PX4 packs its main mode into the third byte.
const PX4_OFFBOARD: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Firmware {
    Rover,
    Copter,
    Px4,
}

impl Firmware {
    /// A mode's number means nothing without this, so any other vehicle is refused.
    pub(super) fn of(heartbeat: &HEARTBEAT_DATA) -> Result<Self, String> {
        use MavType::*;
        let rolls = matches!(heartbeat.mavtype, MAV_TYPE_GROUND_ROVER | MAV_TYPE_SURFACE_BOAT);
        let hovers = matches!(
            heartbeat.mavtype,
            MAV_TYPE_QUADROTOR
                | MAV_TYPE_COAXIAL
                | MAV_TYPE_HELICOPTER
                | MAV_TYPE_TRICOPTER
                | MAV_TYPE_HEXAROTOR
                | MAV_TYPE_OCTOROTOR
                | MAV_TYPE_DECAROTOR
                | MAV_TYPE_DODECAROTOR
                | MAV_TYPE_GENERIC_MULTIROTOR
        );
        match heartbeat.autopilot {
            MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA if rolls => Ok(Self::Rover),
            MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA if hovers => Ok(Self::Copter),
            MavAutopilot::MAV_AUTOPILOT_PX4 if rolls || hovers => Ok(Self::Px4),
            // An autopilot that is built on MAVSDK's server names no maker, and has PX4's modes.
            MavAutopilot::MAV_AUTOPILOT_GENERIC
                if rolls || hovers || heartbeat.mavtype == MAV_TYPE_GENERIC =>
            {
                Ok(Self::Px4)
            }
            maker => Err(format!(
                "the autopilot is {maker:?} on {:?}; only ArduPilot Rover and Copter, and PX4 on a multirotor, a rover or a \
                 boat, can be steered",
                heartbeat.mavtype
            )),
        }
    }

    pub(super) fn is_guided(self, heartbeat: &HEARTBEAT_DATA) -> bool {
        match self {
            Self::Rover => heartbeat.custom_mode == ROVER_GUIDED,
            Self::Copter => heartbeat.custom_mode == COPTER_GUIDED,
            Self::Px4 => heartbeat.custom_mode.to_le_bytes()[2] == PX4_OFFBOARD,
        }
    }

    /// The autopilot's name, and that of its guided mode.
    pub(super) fn names(self) -> [&'static str; 2] {
        match self {
            Self::Rover => ["ArduPilot Rover", "GUIDED"],
            Self::Copter => ["ArduPilot Copter", "GUIDED"],
            Self::Px4 => ["PX4", "OFFBOARD"],
        }
    }
}

pub(super) fn is_armed(heartbeat: &HEARTBEAT_DATA) -> bool {
    heartbeat.base_mode.contains(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED)
}
