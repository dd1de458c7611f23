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
    /// Unless there is a `duration`. [`Scenario::tick_count`] allows for both.
    pub ticks: Tick,
    pub tick_seconds: Option<f64>,
    /// In seconds.
    pub duration: Option<f64>,
    pub goal: GoalSettings,
    pub region: RegionTable,
    pub field: FieldTable,
    pub sensor: SensorTable,
    pub swarm: SwarmTable,
    pub vehicle: VehicleTable,
    pub navigation: Tuning,
    pub radio: Radio,
    pub model: ModelSettings,
    pub faults: Faults,
    /// Whether it is for real vehicles, and not for the simulator.
    #[serde(skip)]
    pub is_flown: bool,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            seed: 1,
            ticks: 300,
            tick_seconds: None,
            duration: None,
            goal: GoalSettings::default(),
            region: RegionTable::default(),
            field: FieldTable::default(),
            sensor: SensorTable::default(),
            swarm: SwarmTable::default(),
            vehicle: VehicleTable::default(),
            navigation: Tuning::default(),
            radio: Radio::default(),
            model: ModelSettings::default(),
            faults: Faults::default(),
            is_flown: false,
        }
    }
}

impl Scenario {
    /// Every single position that the scenario gives, for a caller that moves them to another frame.
    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut [f64; 2]> {
        let obstacles = self.region.obstacles.iter_mut();
        let corners = obstacles.flat_map(|one| one.centre.iter_mut().chain(one.polygon.iter_mut().flatten()));
        self.swarm.start.iter_mut().chain(&mut self.vehicle.home).chain(corners)
    }

    /// Whether its vehicles are craft, and not the paper's points.
    pub fn has_craft(&self) -> bool {
        self.is_flown || self.vehicle != VehicleTable::default() || self.field.current.is_some()
    }

    pub fn seconds_per_tick(&self) -> f64 {
        self.tick_seconds.unwrap_or(1.0)
    }

    /// The seconds in a tick, if the scenario speaks of seconds at all.
    pub fn clock(&self) -> Option<f64> {
        (self.has_own_time() || self.has_craft()).then(|| self.seconds_per_tick())
    }

    /// Whether a field file changes by its own clock, in place of spanning the run.
    pub fn has_own_time(&self) -> bool {
        self.tick_seconds.is_some() || self.duration.is_some()
    }

    pub fn tick_count(&self) -> Tick {
        self.duration.map_or(self.ticks, |seconds| (seconds / self.seconds_per_tick()).round() as Tick)
    }

    /// Replaces `ticks` or `duration`, and leaves the field's clock as it was.
    pub fn set_tick_count(&mut self, ticks: Tick) {
        self.ticks = ticks;
        self.duration = self.duration.map(|_| ticks as f64 * self.seconds_per_tick());
    }

    pub fn field_kind(&self) -> FieldKind {
        self.field.kind.unwrap_or(if self.field.path.is_some() { FieldKind::File } else { FieldKind::Peaks })
    }

    pub fn strategy(&self) -> StrategyName {
        let unnamed =
            if self.swarm.policy.is_some() { StrategyName::Policy } else { StrategyName::default() };
        self.swarm.strategy.unwrap_or(unnamed)
    }

    /// Vehicles that have a home and no start are launched from their home.
    pub(crate) fn start(&self) -> Option<Vec2> {
        self.swarm.start.or(self.vehicle.home).map(Vec2::from)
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
    /// How fast a changing field changes. At 1, a file's time axis spans the run, or else keeps its own time.
    pub pace: f64,
    /// In metres a second, east and north.
    pub current: Option<[f64; 2]>,
    pub path: Option<PathBuf>,
    pub variable: Option<Label>,
    pub level: Option<Label>,
    pub columns: Option<Label>,
    pub crs: Option<Label>,
}

impl Default for FieldTable {
    fn default() -> Self {
        Self {
            kind: None,
            pace: 1.0,
            current: None,
            path: None,
            variable: None,
            level: None,
            columns: None,
            crs: None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SensorTable {
    pub noise_sd: Option<f64>,
    /// The time constant of a first-order lag, in seconds.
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

/// In metres and seconds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct VehicleTable {
    pub speed: Option<f64>,
    pub separation: Option<f64>,
    pub margin: Option<f64>,
    pub endurance: Option<f64>,
    pub home: Option<[f64; 2]>,
    /// In degrees a second.
    pub turn_rate: Option<f64>,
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
