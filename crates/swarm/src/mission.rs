//! All that an agent is told before it starts. The seed is no part of it, since the true field follows from that.

use std::{fmt, str::FromStr};

use peakflock_core::{Craft, MAX_BROADCAST_BYTES, Region, Tick, Vec2};
use peakflock_goal::GoalSettings;
use peakflock_gp::{ModelSettings, PriorMap};
use serde::{Deserialize, Serialize, de::IntoDeserializer};

use crate::{Policy, Tuning};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mission {
    pub region: Region,
    pub goal: GoalSettings,
    /// How many agents are expected.
    pub agents: u32,
    /// The time allowed, if it is known.
    pub ticks: Option<Tick>,
    pub start: Vec2,
    /// The paper's r.
    pub range: f64,
    /// Distance per tick.
    pub max_speed: f64,
    /// The sensor's stated noise. Any more that the readings show is learnt.
    pub noise_sd: f64,
    /// The sensor's stated lag, in ticks.
    pub lag: f64,
    pub strategy: StrategyName,
    /// Whether to pass on others' readings. By default the paper's strategies do not, and the rest do.
    pub relay: Option<bool>,
    /// The most that one agent broadcasts in one tick.
    pub budget_bytes: usize,
    pub tuning: Tuning,
    pub model: ModelSettings,
    pub policy: Option<Policy>,
    /// Absent if agents are the paper's points.
    pub craft: Option<Craft>,
    /// What the field was like before, in its own sign.
    pub prior: Option<PriorMap>,
}

impl Mission {
    pub fn new(region: Region, agents: u32, range: f64, max_speed: f64, noise_sd: f64) -> Self {
        Self {
            start: region.bounds.at(Vec2::new(0.1, 0.1)),
            region,
            goal: GoalSettings::default(),
            agents,
            ticks: None,
            range,
            max_speed,
            noise_sd,
            lag: 0.0,
            strategy: StrategyName::default(),
            relay: None,
            budget_bytes: MAX_BROADCAST_BYTES,
            tuning: Tuning::default(),
            model: ModelSettings::default(),
            policy: None,
            craft: None,
            prior: None,
        }
    }

    /// The distance that agents like to keep from each other.
    pub fn spacing(&self) -> f64 {
        self.shared_out(0.09, 0.4)
    }

    /// The paper's d: the distance between the members of a flock.
    pub(crate) fn flock_spacing(&self) -> f64 {
        self.shared_out(0.33, 0.45)
    }

    /// A share of the side of each agent's part of the region, but at most a share of the range.
    fn shared_out(&self, of_side: f64, of_range: f64) -> f64 {
        let side = self.region.bounds.scale() / f64::from(self.agents.max(9)).sqrt();
        // A radio that reaches nobody is no reason to crowd together.
        (of_side * side)
            .min(of_range * self.range)
            .max(0.03 * side)
            .max(self.craft.map_or(0.0, |craft| craft.kept_separation()))
    }

    /// A neighbour within this cannot leave the range by the next tick.
    pub(crate) fn sure_range(&self) -> f64 {
        self.range - 2.0 * self.max_speed
    }

    pub(crate) fn relays(&self) -> bool {
        self.relay.unwrap_or(!self.strategy.is_from_the_paper())
    }
}

/// The strategies that are built in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StrategyName {
    Trace,
    Avoid,
    Variance,
    Entropy,
    Blend,
    Switching,
    Lawnmower,
    Ucb,
    Gradient,
    #[default]
    Seek,
    Policy,
}

impl StrategyName {
    fn is_from_the_paper(self) -> bool {
        matches!(
            self,
            Self::Trace | Self::Avoid | Self::Variance | Self::Entropy | Self::Blend | Self::Switching
        )
    }
}

impl FromStr for StrategyName {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.trim().to_lowercase().into_deserializer())
    }
}

impl fmt::Display for StrategyName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
