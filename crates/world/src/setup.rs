//! The plain description of a world.

use peakflock_core::{Region, Tick, Vec2};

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
    /// How many agents are expected. More or fewer may come.
    pub agents: u32,
    /// A free point, around which agents appear `spacing` apart.
    pub start: Vec2,
    pub spacing: f64,
    pub range: f64,
    pub max_speed: f64,
    pub radio: Radio,
    pub faults: Faults,
}
