//! The companion computer's side of MAVLink, with no port or clock: messages and orders in, news and messages out.
//!
//! The pilot is in charge. Nothing here can arm a vehicle or change its mode.

use std::collections::{BTreeSet, VecDeque};

use peakflock_core::{Result, Vec2, Zone, bad_input, failed};
use peakflock_geo::Geofence;
use peakflock_telemetry::{
    Gps, Position,
    dialect::{HEARTBEAT_DATA, MavAutopilot, MavMessage, MavModeFlag, MavState, MavSysStatusSensor, MavType},
    mavlink::Message,
    sensor_in,
};

use super::{
    Wiring,
    fence::Download,
    firmware::{Firmware, is_armed},
    roll_call::{Node, RollCall},
    setpoints::Setpoints,
    streams::Streams,
};
use crate::{Fix, LinkCounts, News, Order, Reading};

const HEARTBEAT_SECONDS: f64 = 1.0;
/// The mode is no longer known once three heartbeats have been missed.
const SILENCE_SECONDS: f64 = 3.5;
/// A position that is stamped this much earlier than the last is of a new boot. One that is less so was overtaken.
const REBOOT_SECONDS: f64 = 1.0;
/// When a sensor that has not been heard is reported, with at most this many of those that have.
const SENSOR_PATIENCE_SECONDS: f64 = 5.0;
const MOST_SUGGESTIONS: usize = 32;

enum Control {
    Pilot,
    /// A fence is often uploaded just before the launch, so it is fetched at each handover.
    Fetching(Download),
    Ours,
}

/// The autopilot, once it has been found.
struct Host {
    node: Node,
    firmware: Firmware,
    /// When it was found, and when its last heartbeat came.
    found: f64,
    heard: f64,
    is_armed: bool,
    enforces_fence: bool,
    control: Control,
    gps: Gps,
    last_position: Option<Position>,
    streams: Streams,
    setpoints: Setpoints,
}

#[derive(Default)]
struct Counts {
    lost_fixes: u64,
    reboots: u64,
    silences: u64,
    other_systems: BTreeSet<u8>,
}

/// `now` is in seconds on a steady clock that starts at zero.
pub(super) struct Companion {
    /// Each with the time at which it came.
    pub(super) news: VecDeque<(f64, News)>,
    pub(super) outbox: Vec<MavMessage>,
    wiring: Wiring,
    roll_call: RollCall,
    host: Option<Host>,
    obstacles: Vec<Zone>,
    /// The other sensors on the link, until the right one has been heard or reported.
    suggestions: Option<BTreeSet<String>>,
    has_moved: bool,
    next_heartbeat: f64,
    counts: Counts,
}

impl Companion {
    pub(super) fn new(wiring: Wiring) -> Self {
        Self {
            news: [(0.0, News::Control(false)), (0.0, News::NoPosition)].into(),
            outbox: Vec::new(),
            roll_call: RollCall::new(wiring.system),
            suggestions: wiring.sensor.as_ref().map(|_| BTreeSet::new()),
            wiring,
            host: None,
            obstacles: Vec::new(),
            has_moved: false,
            next_heartbeat: 0.0,
            counts: Counts::default(),
        }
    }

    /// The system id to speak as.
    pub(super) fn system(&self) -> u8 {
        self.roll_call.system()
    }

    pub(super) fn counts(&self) -> LinkCounts {
        let Counts { lost_fixes, reboots, silences, ref other_systems } = self.counts;
        let others = other_systems.len() as u64;
        [("lost_fixes", lost_fixes), ("reboots", reboots), ("silences", silences), ("other_systems", others)]
            .into()
    }

    /// Does what is due, and says when more will be.
    pub(super) fn step(&mut self, now: f64) -> Result<f64> {
        if now >= self.next_heartbeat {
            self.next_heartbeat = now + HEARTBEAT_SECONDS;
            self.outbox.push(heartbeat());
        }
        let Some(host) = &mut self.host else {
            return self.meet(now).map(|()| now + HEARTBEAT_SECONDS / 10.0);
        };
        host.streams.step(now, host.node, &mut self.outbox);
        let fence = match &mut host.control {
            Control::Fetching(download) => {
                download.step(now, host.enforces_fence, &mut self.outbox).map_err(failed)?
            }
            Control::Pilot | Control::Ours => None,
        };
        if now - host.heard > SILENCE_SECONDS {
            tracing::warn!("the autopilot has fallen silent");
            self.counts.silences += 1;
            host.heard = f64::INFINITY;
            self.give_way(now);
        } else if let Some((fence, margin)) = fence {
            self.take_control(now, &fence, margin)?;
        }
        self.suggest_sensors(now);
        if now >= self.next_setpoint() {
            self.repeat(now);
        }
        Ok(self.next_setpoint().min(self.next_heartbeat))
    }

    /// Takes a message, and says whether it came from the autopilot.
    pub(super) fn take(&mut self, now: f64, sender: Node, message: &MavMessage) -> Result<bool> {
        let Some(host) = &mut self.host else {
            return Ok(
                matches!(message, MavMessage::HEARTBEAT(beat) if self.roll_call.hear(now, sender, beat)),
            );
        };
        if sender.system != host.node.system {
            self.counts.other_systems.insert(sender.system);
            return Ok(false);
        }
        host.streams.count(message.message_id());
        let is_from_autopilot = sender == host.node;
        if is_from_autopilot {
            if let Control::Fetching(download) = &mut host.control {
                download.take(message, &mut self.outbox);
            }
            match (host.gps.take(now, message), message) {
                (Some(position), _) => self.see(now, position),
                (_, MavMessage::HEARTBEAT(beat)) => self.hear_heartbeat(now, beat),
                (_, MavMessage::SYS_STATUS(status)) => {
                    let fence = MavSysStatusSensor::MAV_SYS_STATUS_GEOFENCE;
                    host.enforces_fence = status.onboard_control_sensors_enabled.contains(fence);
                    let percent =
                        u8::try_from(status.battery_remaining).ok().filter(|&percent| percent <= 100);
                    self.news.extend(percent.map(|percent| (now, News::Battery(percent))));
                }
                _ => {}
            }
        }
        self.read_sensor(now, message).map(|()| is_from_autopilot)
    }

    /// A vehicle that is disarmed may be on its trailer, with its probe dry.
    pub(super) fn read(&mut self, now: f64, reading: Reading) {
        if self.host.as_ref().is_some_and(|host| host.is_armed) {
            self.news.push_back((now, News::Reading(reading)));
        }
    }

    pub(super) fn order(&mut self, now: f64, order: Order) {
        let Some(host) = &mut self.host else { return };
        host.setpoints.replace(match order {
            Order::Move { velocity, waypoint, seconds } => {
                self.has_moved = true;
                self.wiring
                    .earth
                    .east_and_north(waypoint, velocity)
                    .ok()
                    .map(|velocity| (velocity, now + seconds))
            }
            Order::Stop(_) => None,
        });
        self.repeat(now);
    }

    /// Says the standing order again.
    pub(super) fn repeat(&mut self, now: f64) {
        let setpoint = |host: &mut Host| host.setpoints.next(now, matches!(host.control, Control::Ours));
        self.outbox.extend(self.host.as_mut().and_then(setpoint));
    }

    fn next_setpoint(&self) -> f64 {
        self.host.as_ref().map_or(f64::INFINITY, |host| host.setpoints.due)
    }

    fn meet(&mut self, now: f64) -> Result<()> {
        let Some((node, beat)) = self.roll_call.result(now)? else { return Ok(()) };
        let firmware = Firmware::of(&beat).map_err(bad_input)?;
        let [name, mode] = firmware.names();
        tracing::info!("system {} is {name}, which is steered while it is armed and in {mode}", node.system);
        self.host = Some(Host {
            node,
            firmware,
            found: now,
            heard: now,
            is_armed: false,
            enforces_fence: false,
            control: Control::Pilot,
            gps: Gps::default(),
            last_position: None,
            streams: self.streams(),
            setpoints: Setpoints::new(firmware, node),
        });
        self.hear_heartbeat(now, &beat);
        Ok(())
    }

    fn streams(&self) -> Streams {
        Streams::new(self.wiring.sensor.as_ref().and_then(|sensor| sensor.message_id()))
    }

    fn hear_heartbeat(&mut self, now: f64, beat: &HEARTBEAT_DATA) {
        let Some(host) = &mut self.host else { return };
        host.heard = now;
        host.is_armed = is_armed(beat);
        if !(host.is_armed && Firmware::of(beat) == Ok(host.firmware) && host.firmware.is_guided(beat)) {
            self.give_way(now);
        } else if matches!(host.control, Control::Pilot) {
            host.control = Control::Fetching(Download::new(host.firmware, host.node));
        }
    }

    fn take_control(&mut self, now: f64, fence: &Geofence, margin_metres: f64) -> Result<()> {
        let Wiring { ref earth, bounds, margin, metres_per_unit, .. } = self.wiring;
        let obstacles = fence.obstacles(earth, bounds, (margin_metres / metres_per_unit - margin).max(0.0));
        let obstacles =
            obstacles.map_err(|error| failed(format!("cannot use the autopilot's fence: {error}")))?;
        let zones = fence.inclusions.len() + fence.exclusions.len();
        tracing::info!("the pilot has handed over; zones in the autopilot's fence: {zones}");
        if obstacles != self.obstacles {
            self.obstacles.clone_from(&obstacles);
            self.news.push_back((now, News::Obstacles(obstacles)));
        }
        self.news.push_back((now, News::Control(true)));
        self.host.iter_mut().for_each(|host| host.control = Control::Ours);
        Ok(())
    }

    fn give_way(&mut self, now: f64) {
        let before = self.host.as_mut().map(|host| std::mem::replace(&mut host.control, Control::Pilot));
        self.news.extend(matches!(before, Some(Control::Ours)).then_some((now, News::Control(false))));
    }

    fn see(&mut self, now: f64, mut position: Position) {
        let streams = self.streams();
        let Some(host) = &mut self.host else { return };
        let last = host.last_position;
        let setback = last.map_or(0.0, |last| last.seconds_since_boot - position.seconds_since_boot);
        let has_rebooted = setback >= REBOOT_SECONDS;
        if has_rebooted {
            tracing::warn!("the autopilot has rebooted");
            self.counts.reboots += 1;
            position.degrees = None;
            (host.streams, host.gps, host.is_armed) = (streams, Gps::default(), false);
        } else if setback > 0.0 {
            return;
        }
        host.last_position = Some(position);
        host.setpoints.position = position.degrees.map(|degrees| (degrees, now)).or(host.setpoints.position);
        self.counts.lost_fixes +=
            u64::from(position.degrees.is_none() && last.is_some_and(|last| last.degrees.is_some()));
        // An autopilot that does not stamp its positions sends zero.
        let stamp = Some(position.seconds_since_boot).filter(|&stamp| stamp > 0.0);
        let local: Option<Vec2> =
            position.degrees.and_then(|degrees| self.wiring.earth.to_local(degrees).ok());
        self.news.push_back((
            now,
            local.map_or(News::NoPosition, |position| News::Fix(Fix { position, value: None, stamp })),
        ));
        if has_rebooted {
            self.give_way(now);
        }
    }

    /// A sensor may be any component of the vehicle's.
    fn read_sensor(&mut self, now: f64, message: &MavMessage) -> Result<()> {
        match self.wiring.sensor.as_mut().map_or(Ok(None), |sensor| sensor.read(message)) {
            Ok(Some(value)) => {
                self.suggestions = None;
                self.read(now, Reading { value, position: None, stamp: None });
            }
            Ok(None) => {
                if let Some(names) = self.suggestions.as_mut().filter(|names| names.len() < MOST_SUGGESTIONS)
                {
                    names.extend(sensor_in(message).map(str::to_owned));
                }
            }
            // A second sensor that wakes in mid-mission is no reason to strand the vehicle.
            Err(_) if self.has_moved => {}
            Err(cause) => return Err(bad_input(format!("--sensor: {cause}"))),
        }
        Ok(())
    }

    fn suggest_sensors(&mut self, now: f64) {
        let is_overdue = self.host.as_ref().is_some_and(|host| now - host.found > SENSOR_PATIENCE_SECONDS);
        if let Some((names, sensor)) =
            self.suggestions.take_if(|_| is_overdue).zip(self.wiring.sensor.as_ref())
        {
            tracing::warn!("no good reading of {sensor} has come yet; the sensors on the link are {names:?}");
        }
    }
}

/// An onboard controller that is no autopilot.
fn heartbeat() -> MavMessage {
    MavMessage::HEARTBEAT(HEARTBEAT_DATA {
        mavtype: MavType::MAV_TYPE_ONBOARD_CONTROLLER,
        autopilot: MavAutopilot::MAV_AUTOPILOT_INVALID,
        base_mode: MavModeFlag::empty(),
        custom_mode: 0,
        system_status: MavState::MAV_STATE_ACTIVE,
        mavlink_version: 3,
    })
}
