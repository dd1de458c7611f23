//! Which mission a vehicle is on, and whose word on the time it takes.
//!
//! Each fresh vehicle draws a name for its mission, and vehicles that meet take the name and the time of whichever began
//! first. State on a disk may be a minute old or a month, so nobody takes the time from a vehicle that has resumed until
//! a peer that never stopped has borne it out.

use serde::{Deserialize, Serialize};

/// Clocks this many ticks apart are level, since a time that is heard is always a little old.
const LEVEL_TICKS: f64 = 1.0;

/// Four bytes, so that a datagram's size does not depend on it.
pub type MissionName = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It has just started afresh, and may yet hear of a mission that is under way.
    Settling,
    Flying,
    /// It goes by its stored state alone.
    Resumed,
    /// It keeps no time: it is a base, or a vehicle that has not begun.
    Watching,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub mission: MissionName,
    pub standing: Standing,
}

/// What to make of a peer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Ignore,
    /// Take its broadcast, and its time if that is later.
    Follow,
    /// Take only its broadcast.
    Listen,
    /// The stored state is of an earlier mission, so drop it and follow.
    BeginAnew,
}

impl Membership {
    /// Meets a peer whose time is `lead` ticks ahead. Until it `is_settled`, a vehicle that has resumed waits for a peer
    /// of its own mission.
    pub(crate) fn meet(&mut self, peer: Self, lead: f64, is_settled: bool) -> Verdict {
        let is_same = peer.mission == self.mission;
        match (self.standing, peer.standing) {
            (_, Standing::Watching) => {
                if is_same {
                    Verdict::Listen
                } else {
                    Verdict::Ignore
                }
            }
            (Standing::Resumed, Standing::Flying) if is_same || is_settled => {
                *self = peer;
                if is_same { Verdict::Follow } else { Verdict::BeginAnew }
            }
            (Standing::Resumed, _) if is_same => Verdict::Follow,
            (_, Standing::Resumed) if is_same => Verdict::Listen,
            (Standing::Resumed, _) | (_, Standing::Resumed) => Verdict::Ignore,
            (own, _) => {
                // A newcomer never renames a mission, which would disown the state of a vehicle that is restarting.
                let rank = |standing, mission| (standing == Standing::Settling, mission);
                let is_senior = rank(peer.standing, peer.mission) < rank(own, self.mission);
                if lead > LEVEL_TICKS || (lead > -LEVEL_TICKS && is_senior) {
                    self.mission = peer.mission;
                }
                Verdict::Follow
            }
        }
    }
}
