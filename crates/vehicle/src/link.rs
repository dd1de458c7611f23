//! The seam between an agent and the vehicle that carries it.

use std::{collections::BTreeMap, time::Instant};

use peakflock_core::{Report, Result, Vec2, Zone};

/// How often each kind of trouble has been met, by name.
pub type LinkCounts = BTreeMap<&'static str, u64>;

/// Fixes and readings in, and orders out. Positions are in the mission's local frame. Any error ends the flight.
pub trait Link {
    /// Whether each fix is answered with an order that has been checked against it. Otherwise there is one in each tick.
    const STEERS_AT_EACH_FIX: bool = false;

    /// The next news, and when it came. It must be safe to cancel.
    fn recv(&mut self) -> impl Future<Output = Result<(Instant, News)>>;

    /// It must not block.
    fn send(&mut self, order: Order) -> Result<()>;

    /// The agent's latest answer, which comes before each order once there is one. It must not block.
    fn inform(&mut self, _report: &Report) {}

    /// Follows the last order, which is a stop.
    fn close(&mut self) {}

    fn counts(&self) -> LinkCounts {
        LinkCounts::new()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Fix(Fix),
    Reading(Reading),
    NoPosition,
    /// What could not be understood, and why. It counts as having no position.
    Garbled(String),
    /// Whether orders are followed, as they are until a link says otherwise.
    Control(bool),
    /// The percentage that is left.
    Battery(u8),
    /// Where the vehicle may not go, besides what the mission forbids. It replaces the last such news.
    Obstacles(Vec<Zone>),
}

/// Where the vehicle is, and what its sensor read there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    pub position: Vec2,
    pub value: Option<f64>,
    /// When the position was measured, on any clock of the vehicle's.
    pub stamp: Option<f64>,
}

/// What a sensor read at some other moment than that of a fix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub value: f64,
    /// Without one, it is where the vehicle was at the time.
    pub position: Option<Vec2>,
    /// When it was taken, on the clock of the fixes. Without one, that is now.
    pub stamp: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// `velocity` is per second, and may be held for `seconds`.
    Move {
        velocity: Vec2,
        waypoint: Vec2,
        seconds: f64,
    },
    Stop(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    NoPosition,
    StalePosition,
    OutsideFence,
    FenceAhead,
    NoReading,
    /// The vehicle does not follow orders.
    Pilot,
    /// By the base.
    Paused,
    Ending,
}
