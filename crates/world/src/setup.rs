//! The plain description of a world.

use peakflock_core::{Craft, Region, Tick, Vec2};

use crate::{Faults, Field, Radio};

/// All that a run follows from, apart from what the agents do.
#[derive(Clone)]
pub struct Setup {
    pub seed: u64,
    pub ticks: Tick,
    pub region: Region,
    pub field: Field,
    /// How fast a changing field changes; 1 is usual.
    pub pace: f64,
    pub noise_sd: f64,
    pub flaws: Flaws,
    /// Whether estimates are scored as the lowest place, and not the highest.
    pub seeks_minimum: bool,
    /// How many agents are expected. More or fewer may come.
    pub agents: u32,
    /// A free point, around which agents appear `spacing` apart.
    pub start: Vec2,
    pub spacing: f64,
    pub range: f64,
    pub max_speed: f64,
    /// Absent if vehicles are the paper's points.
    pub craft: Option<Craft>,
    /// The distance that it carries a craft in each tick.
    pub current: Vec2,
    pub radio: Radio,
    pub faults: Faults,
}

/// How every sensor departs from the truth, apart from its noise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flaws {
    /// The time constant of a first-order lag, in ticks.
    pub lag: f64,
    /// Each sensor's own steady offset is drawn with this.
    pub offset_sd: f64,
    /// Readings are rounded to this, unless it is zero.
    pub step: f64,
}

impl Setup {
    /// A craft whose battery has run out lies where it is and reads nothing. Its agent still gives its answer.
    pub fn has_power(&self, tick: Tick) -> bool {
        self.craft.and_then(|craft| craft.endurance).is_none_or(|endurance| tick < endurance)
    }
}
