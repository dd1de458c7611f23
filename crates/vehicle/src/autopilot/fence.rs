//! Fetching an autopilot's fence: its polygons and circles by the mission protocol, and its circle round home from its
//! parameters.

use std::collections::BTreeMap;

use peakflock_core::Vec2;
use peakflock_geo::{Geofence, circle_ring};
use peakflock_telemetry::{
    dialect::{
        HOME_POSITION_DATA, MISSION_ACK_DATA, MISSION_ITEM_INT_DATA, MISSION_REQUEST_INT_DATA,
        MISSION_REQUEST_LIST_DATA, MavCmd, MavMessage, MavMissionResult, MavMissionType,
        PARAM_REQUEST_READ_DATA,
    },
    mavlink::MessageData,
};

use super::{firmware::Firmware, roll_call::Node, streams::command};

const FENCE: MavMissionType = MavMissionType::MAV_MISSION_TYPE_FENCE;
/// The mission protocol's own timeout and number of tries.
const RETRY_SECONDS: f64 = 0.25;
const TRIES: u32 = 5;
/// After this many, the pilot is wondering why the vehicle does not move.
const TRIES_TO_WARN: u32 = 20;

const ENABLE: &str = "FENCE_ENABLE";
const KINDS: &str = "FENCE_TYPE";
const RADIUS: &str = "FENCE_RADIUS";
const MARGIN: &str = "FENCE_MARGIN";
const PX4_RADIUS: &str = "GF_MAX_HOR_DIST";
/// Bits of [`KINDS`].
const HOME_CIRCLE: u32 = 2;
const DRAWN_ZONES: u32 = 4;

pub(super) struct Download {
    target: Node,
    parameters: BTreeMap<&'static str, Option<f32>>,
    home: Option<Vec2>,
    count: Option<u16>,
    items: Vec<MISSION_ITEM_INT_DATA>,
    /// Rounds of asking in all, and since the list last grew.
    tries: u32,
    idle_tries: u32,
    due: f64,
}

impl Download {
    pub(super) fn new(firmware: Firmware, target: Node) -> Self {
        let names: &[_] =
            if firmware == Firmware::Px4 { &[PX4_RADIUS] } else { &[ENABLE, KINDS, RADIUS, MARGIN] };
        let parameters = names.iter().map(|&name| (name, None)).collect();
        Self {
            target,
            parameters,
            home: None,
            count: None,
            items: Vec::new(),
            tries: 0,
            idle_tries: 0,
            due: 0.0,
        }
    }

    /// Takes a message of the autopilot's.
    pub(super) fn take(&mut self, message: &MavMessage, outbox: &mut Vec<MavMessage>) {
        match message {
            MavMessage::PARAM_VALUE(parameter) => {
                let wanted = self.parameters.get_mut(parameter.param_id.to_str().unwrap_or_default());
                return wanted.into_iter().for_each(|value| *value = Some(parameter.param_value));
            }
            MavMessage::HOME_POSITION(home) => {
                return self.home = Some(degrees(home.longitude, home.latitude));
            }
            MavMessage::MISSION_ACK(ack)
                if ack.mission_type == FENCE && ack.mavtype == MavMissionResult::MAV_MISSION_UNSUPPORTED =>
            {
                return self.count = self.count.or(Some(0));
            }
            MavMessage::MISSION_COUNT(list)
                if list.mission_type == FENCE && self.count != Some(list.count) =>
            {
                self.count = Some(list.count);
                self.items.clear();
            }
            MavMessage::MISSION_ITEM_INT(item)
                if item.mission_type == FENCE && self.next_item() == Some(item.seq) =>
            {
                self.items.push(item.clone());
            }
            _ => return,
        }
        self.idle_tries = 0;
        outbox.push(self.list_request());
    }

    /// Asks for what is missing. At the end it gives the fence, and the metres that the autopilot keeps from it.
    /// `is_enforced` is what the autopilot's status says.
    pub(super) fn step(
        &mut self,
        now: f64,
        is_enforced: bool,
        outbox: &mut Vec<MavMessage>,
    ) -> Result<Option<(Geofence, f64)>, String> {
        let is_out_of_tries = self.tries >= TRIES && now >= self.due;
        let is_on = is_enforced || self.parameter(ENABLE).is_none_or(|enable| enable != 0.0);
        let kinds = if is_on { self.parameter(KINDS).map_or(u32::MAX, |kinds| kinds as u32) } else { 0 };
        let radius = self.parameter(RADIUS).or(self.parameter(PX4_RADIUS));
        let radius = radius.filter(|&radius| radius > 0.0 && kinds & HOME_CIRCLE != 0);
        // Silence is taken for having no fence only from an autopilot that does not claim one.
        let claims_fence = is_on && (is_enforced || self.parameter(ENABLE).is_some());
        let has_list = self.count.map_or(is_out_of_tries && !claims_fence, |_| self.next_item().is_none());
        let has_parameters = is_out_of_tries || self.parameters.values().all(Option::is_some);
        let lacks_home = radius.is_some() && self.home.is_none();
        if has_list && has_parameters && !lacks_home {
            if self.count.is_none() {
                tracing::warn!(
                    "the autopilot does not say whether it has a fence, so only the mission's is kept to"
                );
            }
            let mut fence = if kinds & DRAWN_ZONES != 0 { zones(&self.items)? } else { Geofence::default() };
            fence
                .inclusions
                .extend(self.home.zip(radius).map(|(home, radius)| circle_ring(home, radius, true)));
            return Ok(Some((fence, self.parameter(MARGIN).unwrap_or(0.0))));
        }
        if now >= self.due {
            self.ask(now, lacks_home, outbox);
        }
        Ok(None)
    }

    fn ask(&mut self, now: f64, lacks_home: bool, outbox: &mut Vec<MavMessage>) {
        self.due = now + RETRY_SECONDS;
        self.tries += 1;
        if self.tries == TRIES_TO_WARN {
            tracing::warn!("the vehicle waits until its autopilot has sent its fence and its home");
        }
        if self.count.is_none() || self.next_item().is_some() {
            self.idle_tries += 1;
            // By now the autopilot has given the transfer up.
            let is_abandoned = self.count.is_some() && self.idle_tries.is_multiple_of(2 * TRIES);
            outbox.push(if is_abandoned { self.opening() } else { self.list_request() });
        }
        let Node { system: target_system, component: target_component } = self.target;
        for (name, _) in self.parameters.iter().filter(|(_, value)| value.is_none()) {
            outbox.push(MavMessage::PARAM_REQUEST_READ(PARAM_REQUEST_READ_DATA {
                target_system,
                target_component,
                param_id: (*name).into(),
                param_index: -1,
            }));
        }
        outbox.extend(
            lacks_home
                .then(|| command(self.target, MavCmd::MAV_CMD_REQUEST_MESSAGE, HOME_POSITION_DATA::ID, 0.0)),
        );
    }

    fn parameter(&self, name: &str) -> Option<f64> {
        self.parameters.get(name).copied().flatten().map(f64::from)
    }

    fn next_item(&self) -> Option<u16> {
        Some(self.items.len() as u16).filter(|&next| next < self.count.unwrap_or(0))
    }

    fn opening(&self) -> MavMessage {
        let Node { system: target_system, component: target_component } = self.target;
        MavMessage::MISSION_REQUEST_LIST(MISSION_REQUEST_LIST_DATA {
            target_system,
            target_component,
            mission_type: FENCE,
        })
    }

    /// The next word of the transfer: its opening, a request for an item, or its end.
    fn list_request(&self) -> MavMessage {
        let Node { system: target_system, component: target_component } = self.target;
        match (self.count, self.next_item()) {
            (None, _) => self.opening(),
            (_, Some(seq)) => MavMessage::MISSION_REQUEST_INT(MISSION_REQUEST_INT_DATA {
                target_system,
                target_component,
                seq,
                mission_type: FENCE,
            }),
            (_, None) => MavMessage::MISSION_ACK(MISSION_ACK_DATA {
                target_system,
                target_component,
                mavtype: MavMissionResult::MAV_MISSION_ACCEPTED,
                mission_type: FENCE,
                ..Default::default()
            }),
        }
    }
}

fn degrees(longitude: i32, latitude: i32) -> Vec2 {
    Vec2::new(longitude.into(), latitude.into()) / 1e7
}

/// Each corner of a polygon says how many corners that has, and a circle's first parameter is its radius.
fn zones(mut items: &[MISSION_ITEM_INT_DATA]) -> Result<Geofence, String> {
    use MavCmd::*;
    let mut fence = Geofence::default();
    while let Some(first) = items.first() {
        let (is_polygon, is_kept_to) = match first.command {
            MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION => (true, true),
            MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION => (true, false),
            MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION => (false, true),
            MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION => (false, false),
            _ => {
                items = &items[1..];
                continue;
            }
        };
        let is_whole = |(own, _): &(&[MISSION_ITEM_INT_DATA], _)| {
            first.param1 > if is_polygon { 2.5 } else { 0.0 }
                && own.iter().all(|item| item.command == first.command)
        };
        let split =
            items.split_at_checked(if is_polygon { first.param1 as usize } else { 1 }).filter(is_whole);
        let (own, rest) = split.ok_or(format!(
            "item {} of the autopilot's fence begins no whole zone; upload the fence again",
            first.seq
        ))?;
        let ring = match own {
            [circle] => circle_ring(degrees(circle.y, circle.x), circle.param1.into(), is_kept_to),
            corners => corners.iter().map(|corner| degrees(corner.y, corner.x)).collect(),
        };
        if is_kept_to { &mut fence.inclusions } else { &mut fence.exclusions }.push(ring);
        items = rest;
    }
    Ok(fence)
}
