//! Finding the one autopilot on a link.

use std::collections::BTreeMap;

use peakflock_core::{Result, bad_input, failed};
use peakflock_telemetry::dialect::{HEARTBEAT_DATA, MavAutopilot, MavType};

/// Heartbeats come once a second, so by then every autopilot on the link has been heard.
const LISTENING_SECONDS: f64 = 1.3;
/// An autopilot that was switched on with its computer has booted by then.
const PATIENCE_SECONDS: f64 = 30.0;

/// A system's and a component's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub(super) system: u8,
    pub(super) component: u8,
}

pub(super) struct RollCall {
    wanted: Option<u8>,
    /// Each autopilot's latest heartbeat, and when the first of all came.
    heard: BTreeMap<Node, HEARTBEAT_DATA>,
    since: Option<f64>,
}

impl RollCall {
    pub(super) fn new(wanted: Option<u8>) -> Self {
        Self { wanted, heard: BTreeMap::new(), since: None }
    }

    /// The best guess so far at the vehicle's system id. It is never a ground station's, whose heartbeat would keep a
    /// failsafe from firing.
    pub(super) fn system(&self) -> u8 {
        self.wanted.or(self.heard.keys().next().map(|node| node.system)).unwrap_or(1)
    }

    /// Says whether the sender may be the autopilot.
    pub(super) fn hear(&mut self, now: f64, sender: Node, heartbeat: &HEARTBEAT_DATA) -> bool {
        // Some cameras and ground stations leave the maker at zero, but none of them is component 1.
        let is_autopilot = match heartbeat.autopilot {
            MavAutopilot::MAV_AUTOPILOT_INVALID => false,
            MavAutopilot::MAV_AUTOPILOT_GENERIC => sender.component == 1,
            _ => true,
        };
        let is_wanted = self.wanted.is_none_or(|wanted| wanted == sender.system);
        let counts = is_autopilot && is_wanted && heartbeat.mavtype != MavType::MAV_TYPE_GCS;
        if counts {
            self.since.get_or_insert(now);
            self.heard.insert(sender, heartbeat.clone());
        }
        counts
    }

    /// The autopilot and its latest heartbeat, once it is certain.
    pub(super) fn result(&self, now: f64) -> Result<Option<(Node, HEARTBEAT_DATA)>> {
        let Some(since) = self.since else {
            let whose = self.wanted.map(|system| format!(" of system {system}")).unwrap_or_default();
            return match now {
                ..PATIENCE_SECONDS => Ok(None),
                _ => Err(failed(format!(
                    "no autopilot's heartbeat{whose} has come in {PATIENCE_SECONDS} s; check --mavlink, and a serial \
                     port's baud rate"
                ))),
            };
        };
        let mut systems: Vec<_> = self.heard.keys().map(|node| node.system.to_string()).collect();
        systems.dedup();
        if systems.len() > 1 {
            return Err(bad_input(format!(
                "several autopilots are on the link, with the system ids {}; say which is this vehicle's with --system",
                systems.join(" and ")
            )));
        }
        let first = self.heard.first_key_value().map(|(node, heartbeat)| (*node, heartbeat.clone()));
        Ok(first.filter(|_| self.wanted.is_some() || now >= since + LISTENING_SECONDS))
    }
}
