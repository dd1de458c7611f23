//! What is to be mapped: the readings, the area and the settings, in the local frame.

use std::path::{Path, PathBuf};

use peakflock_core::{Bounds, Grid, Region, Result, Vec2, bad_input};
use peakflock_geo::{Choice, Crs, Frame, Samples, Source, read_points};
use peakflock_sim::{Scenario, USUAL_BOUNDS};
use peakflock_survey::{Belief, DataSheet, Readings, Survey};
use peakflock_view::Backdrop;
use serde::Serialize;

use crate::{
    Settings, export, field_file,
    scenario::{self, Fence},
};

pub struct Job {
    pub frame: Frame,
    /// The files that it has read.
    pub inputs: Vec<PathBuf>,
    logs: Vec<PathBuf>,
    settings: Settings,
    pub(super) samples: Samples,
    pub(super) positions: Vec<Vec2>,
    pub(super) region: Region,
    choice: Choice,
    pub(super) scenario: Scenario,
    /// Where to predict: as given, and in the local frame.
    pub(super) points: Option<[Vec<Vec2>; 2]>,
}

/// The field at one point, in the coordinates that the point was given in.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Prediction {
    pub x: f64,
    pub y: f64,
    pub mean: f64,
    pub variance: f64,
    /// The field's 95% interval.
    pub low: f64,
    pub high: f64,
    /// The same for a new reading, with its noise.
    pub reading_low: f64,
    pub reading_high: f64,
}

impl Job {
    /// Reads the table at `path`. Of a scenario's settings, `[goal]`, `[model]`, `[region]` and `[sensor]` apply, and
    /// the keys of `[field]` that say what to take from a file.
    pub fn new(settings: &Settings, path: impl AsRef<Path>) -> Result<Self> {
        Self::of_logs(settings, &[path.as_ref().into()])
    }

    /// The same for one or more logs. Each is one sensor's, unless a column says whose its rows are.
    pub fn of_logs(settings: &Settings, logs: &[PathBuf]) -> Result<Self> {
        let path = logs.first().ok_or_else(|| bad_input("there is no log to map"))?;
        let mut scenario = scenario::parse(settings)?;
        let is_asked = scenario.model.prior.take().and(settings.flag_of("model.prior")).is_some();
        settings.require(
            !is_asked,
            "model.prior",
            "has no effect on `map`, which takes an earlier log beside the new one",
        )?;
        let mut field = scenario.field.clone();
        // A scenario file that has a field of its own says what to take from that, and not from the readings.
        let labels = [
            ("variable", &mut field.variable),
            ("level", &mut field.level),
            ("columns", &mut field.columns),
            ("crs", &mut field.crs),
        ];
        for (name, label) in labels {
            label.take_if(|_| field.path.is_some() && settings.flag_of(&format!("field.{name}")).is_none());
        }
        let choice = scenario::choice(&field, scenario.region.geographic && field.path.is_none())?;
        let samples = read(settings, logs, &choice)?;
        let fence = Fence::read(settings, &scenario, Some(&samples.crs))?;
        let window = fence.window.or_else(|| usual_bounds(&scenario, &samples));
        let (frame, positions, bounds) = field_file::localise(path, &samples, window)?;
        let region = fence.localise(&mut scenario, &frame, bounds)?.region(&scenario, bounds);
        let inputs = [settings.files(), logs.into()].concat();
        Ok(Self {
            frame,
            inputs,
            logs: logs.into(),
            settings: settings.clone(),
            samples,
            positions,
            region,
            choice,
            scenario,
            points: None,
        })
    }

    /// Asks for predictions at the points of another table too.
    pub fn with_points(mut self, path: &Path) -> Result<Self> {
        let read = self
            .settings
            .open_table(path)
            .and_then(|table| read_points(table, &self.choice, self.frame.crs()));
        let [given, converted] = read.map_err(field_file::in_file(path))?;
        self.points = Some([given, converted.into_iter().map(|point| self.frame.to_local(point)).collect()]);
        self.inputs.push(path.into());
        Ok(self)
    }

    /// The predictions alone, without the cost of a map.
    pub fn predict(&self) -> Vec<Prediction> {
        self.predictions(&self.survey()).unwrap_or_default()
    }

    pub(super) fn predictions(&self, survey: &Survey) -> Option<Vec<Prediction>> {
        let [given, local] = self.points.as_ref()?;
        let predict = |(point, belief): (&Vec2, Belief)| Prediction {
            x: point.x,
            y: point.y,
            mean: belief.mean,
            variance: belief.variance,
            low: belief.interval[0],
            high: belief.interval[1],
            reading_low: belief.reading_interval[0],
            reading_high: belief.reading_interval[1],
        };
        Some(given.iter().zip(survey.at(local)).map(predict).collect())
    }

    pub(super) fn backdrop(&self) -> Backdrop {
        let names: Vec<_> =
            self.logs.iter().map(|log| log.file_name().unwrap_or_default().to_string_lossy()).collect();
        let Samples { name, units, .. } = &self.samples;
        let quantity = units.as_ref().map_or(name.clone(), |units| format!("{name} ({units})"));
        export::backdrop(&format!("Map of {}", names.join(", ")), &quantity, &self.region, &self.frame)
            .with_goal(self.scenario.goal)
    }

    pub(super) fn grid(&self, survey: &Survey) -> Grid {
        let bounds = self.region.bounds;
        self.scenario.model.grid.map_or_else(|| survey.grid_over(bounds), |counts| Grid { bounds, counts })
    }

    pub(super) fn survey(&self) -> Survey<'_> {
        let Samples { values, times, sensors, .. } = &self.samples;
        let readings = Readings {
            positions: &self.positions,
            values,
            times: times.as_deref(),
            sensors: sensors.as_ref().map(|sensors| &sensors.of_row[..]),
        };
        let stated = &self.scenario.sensor;
        let seconds_per_step =
            if self.samples.time_unit == "ticks" { self.scenario.seconds_per_tick() } else { 1.0 };
        let sheet = DataSheet {
            noise_sd: stated.noise_sd,
            lag: stated.lag.map(|seconds| seconds / seconds_per_step),
            offset_sd: stated.offset_sd,
            step: stated.step,
        };
        let survey = Survey::new(readings, &self.scenario.model, &self.region, &sheet);
        field_file::tell(&self.logs[0], &survey.notes());
        survey
    }
}

/// The readings of all the logs, of which there is at least one.
fn read(settings: &Settings, logs: &[PathBuf], choice: &Choice) -> Result<Samples> {
    let one = |path: &Path| {
        let Source::Samples(mut samples) = field_file::open(settings, path, choice)? else {
            return Err(bad_input(format!(
                "{} is a map already; `map` takes a table of readings, and `run --field` or `inspect` takes this",
                path.display()
            )));
        };
        field_file::tell(path, &samples.notes);
        if logs.len() > 1 {
            samples.attribute_to(&path.display().to_string());
        }
        Ok(samples)
    };
    logs[1..]
        .iter()
        .try_fold(one(&logs[0])?, |all, path| all.join(one(path)?).map_err(field_file::in_file(path)))
}

/// A `[model]` without `region.bounds` lies over the default region in a run, so it does here if the readings suit
/// that.
fn usual_bounds(scenario: &Scenario, samples: &Samples) -> Option<Bounds> {
    let usual = Bounds::from(USUAL_BOUNDS);
    let own = samples.bounds();
    let is_set_in_full = scenario.model.is_complete();
    let suits = usual.contains(own.min)
        && usual.contains(own.max)
        && (is_set_in_full || own.size().max() > usual.scale() / 4.0);
    (Survey::is_filtered(&scenario.model) && samples.crs == Crs::Plain && suits).then_some(usual)
}
