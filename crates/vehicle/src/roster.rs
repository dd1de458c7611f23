//! How each vehicle is doing. A datagram has room for one status, so its sender's own takes turns with the others'.

use std::{collections::BTreeMap, fmt};

use peakflock_core::AgentId;
use serde::{Deserialize, Serialize};

use crate::Reason;

/// A rumour's age is one byte of ticks.
const OLDEST_TICKS: f64 = 255.0;
/// In a round of twice as many ticks as there are vehicles, each tells of them all once. Word of a vehicle counts for
/// this many rounds, and a fleet that is home goes on saying so for this many.
const CURRENT_ROUNDS: f64 = 5.0;
const PARTING_ROUNDS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    Searching,
    GoingHome,
    Home,
    Paused,
    WithItsPilot,
    NoPosition,
    NoReading,
    OutsideFence,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub activity: Activity,
    /// A percentage, or more than 100 if it is not known.
    pub battery: u8,
}

/// A vehicle's status as it was `age` ticks ago.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rumour {
    /// Least byte first.
    pub id: [u8; 2],
    pub age: u8,
    pub status: Status,
}

/// Times are in ticks on this machine's steady clock.
#[derive(Default)]
pub(crate) struct Roster {
    /// The latest status of each other vehicle, and when it held.
    pub(crate) others: BTreeMap<AgentId, (Status, f64)>,
    /// The own activity, if the last datagram told of it.
    told: Option<Activity>,
    /// Where the turn of the others has got to.
    cursor: AgentId,
    all_home_since: Option<f64>,
}

impl Activity {
    /// What a stop says of a vehicle, unless it is only for a moment.
    pub(crate) fn of_stop(reason: Reason) -> Option<Self> {
        match reason {
            Reason::NoPosition | Reason::StalePosition => Some(Self::NoPosition),
            Reason::OutsideFence => Some(Self::OutsideFence),
            Reason::NoReading => Some(Self::NoReading),
            Reason::Pilot => Some(Self::WithItsPilot),
            Reason::Paused => Some(Self::Paused),
            Reason::FenceAhead | Reason::Ending => None,
        }
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde_json::json!(self).as_str().unwrap_or_default().replace('-', " ").fmt(out)
    }
}

impl Status {
    pub(crate) fn new(activity: Activity, battery: Option<u8>) -> Self {
        Self { activity, battery: battery.unwrap_or(u8::MAX) }
    }
}

impl Rumour {
    pub(crate) fn new(id: AgentId, age: f64, status: Status) -> Self {
        Self { id: (id as u16).to_le_bytes(), age: age.ceil() as u8, status }
    }

    pub(crate) fn id(&self) -> AgentId {
        u16::from_le_bytes(self.id).into()
    }
}

impl Roster {
    pub(crate) fn hear(&mut self, now: f64, rumour: Rumour) {
        // Without a tick for each hop, the radio's delay would keep a rumour young as it went to and fro.
        let age = if rumour.age == 0 { 0.0 } else { f64::from(rumour.age) + 1.0 };
        let known = self.others.entry(rumour.id()).or_insert((rumour.status, now - age));
        if now - age >= known.1 {
            *known = (rumour.status, now - age);
        }
    }

    /// Whether this vehicle and all that are under way have been home for long enough that a base has heard so.
    pub(crate) fn may_part(&mut self, now: f64, id: AgentId, is_home: bool) -> bool {
        let round = 2.0 * self.others.len().max(1) as f64;
        let is_coming = |(&other, &(status, then)): (&AgentId, &(Status, f64))| {
            let is_under_way =
                matches!(status.activity, Activity::Searching | Activity::GoingHome | Activity::Paused);
            other != id && is_under_way && now - then < CURRENT_ROUNDS * round
        };
        let are_all_home = is_home && !self.others.iter().any(is_coming);
        self.all_home_since = are_all_home.then(|| self.all_home_since.unwrap_or(now));
        self.all_home_since.is_some_and(|since| now - since >= PARTING_ROUNDS * round)
    }

    /// What the next datagram tells. A change of the own activity does not wait for its turn.
    pub(crate) fn tell(&mut self, now: f64, id: AgentId, own: Status) -> Rumour {
        let is_known = self.told.take() == Some(own.activity);
        let in_turn = self.others.range(self.cursor..).chain(self.others.range(..self.cursor));
        let mut fresh = in_turn.filter(|&(&other, &(_, then))| other != id && now - then < OLDEST_TICKS);
        match fresh.next().filter(|_| is_known) {
            Some((&other, &(status, then))) => {
                self.cursor = other + 1;
                Rumour::new(other, (now - then).max(1.0), status)
            }
            None => {
                self.told = Some(own.activity);
                Rumour::new(id, 0.0, own)
            }
        }
    }
}
