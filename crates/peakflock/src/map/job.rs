//! What is to be mapped: the readings, the area and the settings, in the local frame.

use std::path::{Path, PathBuf};

use peakflock_core::{Bounds, Grid, Region, Result, Vec2, bad_input};
use peakflock_geo::{Choice, Crs, Frame, Samples, Source, Table, read_points};
use peakflock_sim::{Scenario, USUAL_BOUNDS};
use peakflock_survey::{Readings, Survey};
use serde::Serialize;

use crate::{
    Settings, field_file,
    scenario::{self, Fence},
};

pub struct Job {
    pub frame: Frame,
    /// The files that it has read.
    pub inputs: Vec<PathBuf>,
    pub(super) path: PathBuf,
    pub(super) samples: Samples,
    pub(super) positions: Vec<Vec2>,
    pub(super) region: Region,
    choice: Choice,
    pub(super) scenario: Scenario,
    /// Where to predict: as given, and in the local frame.
    points: Option<[Vec<Vec2>; 2]>,
}

/// The field at one point, in the coordinates that the point was given in.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Prediction {
    pub x: f64,
    pub y: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Job {
    /// Reads the table at `path`. Of a scenario's settings, `[model]`, `[region]` and `sensor.noise_sd` apply, and
    /// the keys of `[field]` that say what to take from a file.
    pub fn new(settings: &Settings, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut scenario = scenario::parse(settings)?;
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
        let Source::Samples(samples) = field_file::open(path, &choice)? else {
            return Err(bad_input(format!(
                "{} is a map already; `map` takes a table of readings, and `run --field` or `inspect` takes this",
                path.display()
            )));
        };
        field_file::tell(path, &samples.notes);
        let fence = Fence::read(settings, &scenario, Some(&samples.crs))?;
        let window = fence.window.or_else(|| usual_bounds(&scenario, &samples));
        let (frame, positions, bounds) = field_file::localise(path, &samples, window)?;
        let region = fence.localise(&mut scenario, &frame, bounds)?.region(&scenario, bounds);
        let inputs = [settings.files(), vec![path.into()]].concat();
        Ok(Self {
            frame,
            inputs,
            path: path.into(),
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
        let read = Table::open(path).and_then(|table| read_points(table, &self.choice, self.frame.crs()));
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
        let predict =
            |(point, (mean, variance)): (&Vec2, _)| Prediction { x: point.x, y: point.y, mean, variance };
        Some(given.iter().zip(survey.at(local)).map(predict).collect())
    }

    pub(super) fn grid(&self, survey: &Survey) -> Grid {
        let bounds = self.region.bounds;
        self.scenario.model.grid.map_or_else(|| survey.grid_over(bounds), |counts| Grid { bounds, counts })
    }

    pub(super) fn survey(&self) -> Survey<'_> {
        let Samples { values, times, .. } = &self.samples;
        let readings = Readings { positions: &self.positions, values, times: times.as_deref() };
        let survey =
            Survey::new(readings, &self.scenario.model, self.region.bounds, self.scenario.sensor.noise_sd);
        field_file::tell(&self.path, survey.notes());
        survey
    }
}

/// A `[model]` without `region.bounds` lies over the default region in a run, so it does here if the readings suit
/// that.
fn usual_bounds(scenario: &Scenario, samples: &Samples) -> Option<Bounds> {
    let (usual, own) = (Bounds::from(USUAL_BOUNDS), samples.bounds());
    let is_set_in_full = scenario.model.is_complete();
    let suits = usual.contains(own.min)
        && usual.contains(own.max)
        && (is_set_in_full || own.size().max() > usual.scale() / 4.0);
    (Survey::is_filtered(&scenario.model) && samples.crs == Crs::Plain && suits).then_some(usual)
}
