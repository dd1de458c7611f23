//! Flags that several commands share.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::Duration,
};

use peakflock_core::{Result, bad_input};

use crate::{Settings, settings::value_of};

/// Changes to a scenario or problem file.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Overrides {
    /// The seed that every random choice follows from
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
    /// Set one key, such as radio.loss=0.3; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub(super) set: Vec<String>,
}

impl Overrides {
    pub(super) fn apply(&self, file: Option<&Path>) -> Result<Settings> {
        let mut settings = file.map_or_else(|| Ok(Settings::default()), Settings::read)?;
        for assignment in &self.set {
            let (key, value) = assignment.split_once('=').ok_or_else(|| {
                bad_input(format!("--set {assignment}: expected KEY=VALUE, such as radio.loss=0.3"))
            })?;
            settings.set(key.trim(), value_of(value), "--set")?;
        }
        if let Some(seed) = self.seed {
            let seed = i64::try_from(seed).map_err(|_| bad_input("--seed must be under 2^63"))?;
            settings.set("seed", seed, "--seed")?;
        }
        Ok(settings)
    }
}

/// What to take from a file that leaves a choice.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(id = "file_choice")]
pub(super) struct Choice {
    /// The variable, column or band that holds the values
    #[arg(long, value_name = "NAME")]
    pub(super) variable: Option<String>,
    /// The depth of a layer of readings, or the value on a NetCDF variable's further axis
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub(super) level: Option<String>,
    /// The columns of a table that hold the position and the time
    #[arg(long, value_name = "X,Y[,TIME]")]
    pub(super) columns: Option<String>,
    /// The coordinate system, in place of what the file says: EPSG:32632, a PROJ string, WKT, lonlat or none
    #[arg(long, value_name = "CRS")]
    pub(super) crs: Option<String>,
}

impl Choice {
    pub(super) fn apply(&self, mut settings: Settings) -> Result<Settings> {
        let Self { variable, level, columns, crs } = self;
        for (name, value) in [("variable", variable), ("level", level), ("columns", columns), ("crs", crs)] {
            if let Some(value) = value {
                settings.set(&format!("field.{name}"), value.as_str(), &format!("--{name}"))?;
            }
        }
        Ok(settings)
    }
}

/// Where a command gets its scenario.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Source {
    /// A scenario file; `peakflock init` writes one to start from
    #[arg(value_name = "SCENARIO.toml")]
    pub(super) scenario: Option<PathBuf>,
    /// A map or a table of samples to use as the true field
    #[arg(long, value_name = "FILE")]
    pub(super) field: Option<PathBuf>,
    #[command(flatten)]
    pub(super) choice: Choice,
    #[command(flatten)]
    pub(super) overrides: Overrides,
}

impl Source {
    pub(super) fn settings(&self) -> Result<Settings> {
        let mut settings = self.overrides.apply(self.scenario.as_deref())?;
        if let Some(path) = &self.field {
            settings.set("field.kind", "file", "--field")?;
            settings.set("field.path", path.to_string_lossy().as_ref(), "--field")?;
        }
        self.choice.apply(settings)
    }
}

pub(super) fn number_in(range: RangeInclusive<f64>, text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    number_in(0.5..=1e8, text).map(Duration::from_secs_f64)
}

/// A span on the scale of a tick.
pub(super) fn short_seconds(text: &str) -> Result<f64, &'static str> {
    number_in(0.005..=3600.0, text).or(Err("give seconds, from 0.005 to 3600"))
}
