//! A scenario as its file writes it. A key that is left out takes a default that suits the region.

use std::{fmt, path::PathBuf};

use peakflock_core::{Bounds, Tick, Vec2};
use peakflock_goal::GoalSettings;
use peakflock_gp::ModelSettings;
use peakflock_swarm::{StrategyName, Tuning};
use peakflock_world::{Faults, Radio};
use serde::{Deserialize, Deserializer, Serialize, de};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub seed: u64,
    pub ticks: Tick,
    pub goal: GoalSettings,
    pub region: RegionTable,
    pub field: FieldTable,
    pub sensor: SensorTable,
    pub swarm: SwarmTable,
    pub navigation: Tuning,
    pub radio: Radio,
    pub model: ModelSettings,
    pub faults: Faults,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            seed: 1,
            ticks: 300,
            goal: GoalSettings::default(),
            region: RegionTable::default(),
            field: FieldTable::default(),
            sensor: SensorTable::default(),
            swarm: SwarmTable::default(),
            navigation: Tuning::default(),
            radio: Radio::default(),
            model: ModelSettings::default(),
            faults: Faults::default(),
        }
    }
}

impl Scenario {
    /// Every single position that the scenario gives, for a caller that moves them to another frame.
    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut [f64; 2]> {
        let obstacles = self.region.obstacles.iter_mut();
        let corners = obstacles.flat_map(|one| one.centre.iter_mut().chain(one.polygon.iter_mut().flatten()));
        self.swarm.start.iter_mut().chain(corners)
    }

    pub fn field_kind(&self) -> FieldKind {
        self.field.kind.unwrap_or(if self.field.path.is_some() { FieldKind::File } else { FieldKind::Peaks })
    }

    pub fn strategy(&self) -> StrategyName {
        let unnamed =
            if self.swarm.policy.is_some() { StrategyName::Policy } else { StrategyName::default() };
        self.swarm.strategy.unwrap_or(unnamed)
    }

    pub(crate) fn start(&self) -> Option<Vec2> {
        self.swarm.start.map(Vec2::from)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegionTable {
    pub bounds: Option<Bounds>,
    /// Whether positions are longitude and latitude, where no file says so.
    pub geographic: bool,
    pub obstacles: Vec<Obstacle>,
    /// A file of polygons around the survey area.
    pub fence: Option<PathBuf>,
    /// A file of polygons that are further obstacles.
    pub no_go: Option<PathBuf>,
}

/// Either a `centre` and `radius`, or a `polygon`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Obstacle {
    #[serde(alias = "center")]
    pub centre: Option<[f64; 2]>,
    pub radius: Option<f64>,
    pub polygon: Option<Vec<[f64; 2]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldKind {
    Peaks,
    DriftingPeaks,
    GaussianProcess,
    Plume,
    File,
}

impl fmt::Display for FieldKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct FieldTable {
    pub kind: Option<FieldKind>,
    /// How fast a changing field changes. At 1, a file's time axis spans the run.
    pub pace: f64,
    pub path: Option<PathBuf>,
    pub variable: Option<Label>,
    pub level: Option<Label>,
    pub columns: Option<Label>,
    pub crs: Option<Label>,
}

impl Default for FieldTable {
    fn default() -> Self {
        Self { kind: None, pace: 1.0, path: None, variable: None, level: None, columns: None, crs: None }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SensorTable {
    pub noise_sd: Option<f64>,
    /// The time constant of a first-order lag, in seconds. A simulated tick is one second.
    pub lag: Option<f64>,
    /// Each sensor's own steady offset is drawn with this.
    pub offset_sd: Option<f64>,
    /// Readings are rounded to this.
    pub step: Option<f64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SwarmTable {
    pub agents: u32,
    pub range: Option<f64>,
    pub max_speed: Option<f64>,
    pub start: Option<[f64; 2]>,
    pub strategy: Option<StrategyName>,
    /// Whether agents pass on each other's readings. Each strategy has its own default.
    pub relay: Option<bool>,
    /// A model that `learn` wrote.
    pub policy: Option<PathBuf>,
}

impl Default for SwarmTable {
    fn default() -> Self {
        Self {
            agents: 9,
            range: None,
            max_speed: None,
            start: None,
            strategy: None,
            relay: None,
            policy: None,
        }
    }
}

/// A name that people also write as a number, such as a band, a depth or an EPSG code.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Label(pub String);

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Label;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a name or a number")
            }

            fn visit_str<E>(self, text: &str) -> Result<Label, E> {
                Ok(Label(text.to_owned()))
            }

            fn visit_i64<E>(self, number: i64) -> Result<Label, E> {
                Ok(Label(number.to_string()))
            }

            fn visit_f64<E>(self, number: f64) -> Result<Label, E> {
                Ok(Label(number.to_string()))
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}
