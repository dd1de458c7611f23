//! A vehicle that takes room and time to turn and stop, unlike the paper's points. Lengths are in the region's
//! units, and times are in ticks.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Rotation2;
use serde::{Deserialize, Serialize};

use crate::{Tick, Vec2};

/// An order follows the fix that it is based on by up to a tick, and on average holds for half a tick more.
const LATENCY_TICKS: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Craft {
    /// What is promised: the least distance to another vehicle, and to the shore.
    pub separation: f64,
    pub margin: f64,
    /// The most that a position is taken to be wrong by.
    pub position_error: f64,
    /// The distance that it takes to stop, over the top speed.
    pub braking_ticks: f64,
    /// The most radians in a tick.
    pub turn: Option<f64>,
    /// Where it ends the mission, if it must return.
    pub home: Option<Vec2>,
    /// How long its battery lasts.
    pub endurance: Option<Tick>,
}

impl Craft {
    /// The distance that it steers to keep from others.
    pub fn kept_separation(&self) -> f64 {
        self.with_allowance(self.separation)
    }

    /// The distance that it steers to keep from the shore.
    pub fn kept_margin(&self) -> f64 {
        self.with_allowance(self.margin)
    }

    /// A user who promises less than twice the usual error has a better receiver.
    fn with_allowance(&self, promised: f64) -> f64 {
        promised + self.position_error.min(promised / 2.0)
    }

    /// The ticks that it needs to see trouble, stop and turn aside.
    pub fn reaction_ticks(&self) -> f64 {
        LATENCY_TICKS + self.braking_ticks + self.turn.map_or(0.0, |turn| FRAC_PI_2 / turn)
    }

    /// The tick by which it must be home, in a mission of this many.
    pub fn deadline(&self, ticks: Tick) -> Tick {
        self.endurance.map_or(ticks, |endurance| endurance.min(ticks))
    }

    /// Turns `heading` towards an ordered velocity for one tick, and gives the part of the order that then lies ahead.
    pub fn follow(&self, heading: &mut Option<Vec2>, order: Vec2) -> Vec2 {
        let Some(wanted) = order.try_normalize(0.0) else { return order };
        let turned = |(heading, most): (Vec2, f64)| {
            Rotation2::new(heading.perp(&wanted).atan2(heading.dot(&wanted)).clamp(-most, most)) * heading
        };
        let ahead = *heading.insert(heading.zip(self.turn).map_or(wanted, turned).normalize());
        ahead * order.dot(&ahead).max(0.0)
    }
}
