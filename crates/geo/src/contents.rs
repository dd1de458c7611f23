//! What a file holds, in figures.

use peakflock_core::{Bounds, Peak, Vec2};
use serde::Serialize;

use crate::{
    Choice, Dataset, Levels, Result, Samples, Source, Stack, refuse, samples::Coordinates, source::Format,
};

/// The most values that are read to describe a variable, one layer at a time.
const MAX_SCANNED: usize = 1 << 31;

#[derive(Serialize)]
pub struct Contents {
    pub format: &'static str,
    pub variables: Vec<String>,
    /// Absent if the file has several variables and none was chosen.
    #[serde(flatten)]
    pub chosen: Option<Variable>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Variable {
    pub variable: String,
    pub units: Option<String>,
    pub crs: String,
    pub bounds: Bounds,
    #[serde(flatten)]
    pub shape: Shape,
    pub time: Option<TimeSpan>,
    #[serde(flatten)]
    pub values: Values,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Shape {
    Grid { cells: [usize; 2], regular: bool, levels: Vec<Levels> },
    Samples { columns: Vec<String> },
}

#[derive(Serialize)]
pub struct TimeSpan {
    pub steps: usize,
    pub first: f64,
    pub last: f64,
    pub units: Option<String>,
    /// The first and the last as timestamps, if the file gives dates that can be read in only one way.
    pub dates: Option<[String; 2]>,
}

/// Figures over every time and level.
#[derive(Default, Serialize)]
pub struct Values {
    pub count: usize,
    pub missing: usize,
    pub min: Option<Peak>,
    pub max: Option<Peak>,
    pub mean: f64,
}

impl Values {
    fn add(&mut self, values: &[f64], position: impl Fn(usize) -> Vec2) {
        let (before, mut sum) = (self.count, 0.0);
        for (index, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            self.count += 1;
            sum += value - self.mean;
            if self.max.is_none_or(|max| value > max.value) {
                self.max = Some(Peak::new(position(index), value));
            }
            if self.min.is_none_or(|min| value < min.value) {
                self.min = Some(Peak::new(position(index), value));
            }
        }
        self.missing += values.len() - (self.count - before);
        self.mean += sum / self.count.max(1) as f64;
    }
}

impl TimeSpan {
    fn of(times: &[f64], units: Option<String>) -> Self {
        let extreme = |pick: fn(f64, f64) -> f64| times.iter().copied().fold(f64::NAN, pick);
        Self { steps: times.len(), first: extreme(f64::min), last: extreme(f64::max), units, dates: None }
    }
}

impl Dataset {
    /// Describes the file. A choice that is left open is named in the notes.
    pub fn contents(self, choice: &Choice) -> Result<Contents> {
        let (format, variables, is_open) = match &self.format {
            Format::Ascii(_) => ("ESRI ASCII grid", vec!["value".into()], true),
            Format::GeoTiff(file) => ("GeoTIFF", file.variables(), true),
            Format::NetCdf(file) => ("NetCDF", file.variables(), true),
            #[cfg(feature = "mavlink")]
            Format::Telemetry(log) => ("MAVLink log", log.sensors(), true),
            Format::Table(table) => {
                let table = &table.layout;
                let coordinates = Coordinates::find(table, choice)?;
                let names = coordinates.others(table).into_iter().map(|column| table.names[column].clone());
                ("table", names.collect(), coordinates.value(table, choice).is_none())
            }
        };
        if is_open
            && choice.variable.is_none()
            && variables.len() > 1
            && let Err(question) = choice.variable_among(&variables)
        {
            return Ok(Contents { format, variables, chosen: None, notes: vec![question.to_string()] });
        }
        let (source, question) = self.choose_any_level(choice)?;
        let (chosen, mut notes) = match source {
            Source::Grid(stack) => describe_grid(stack, choice.level.as_deref())?,
            Source::Samples(samples) => describe_samples(samples),
        };
        notes.extend(question);
        Ok(Contents { format, variables, chosen: Some(chosen), notes })
    }
}

fn describe_grid(mut stack: Stack, level: Option<&str>) -> Result<(Variable, Vec<String>)> {
    let cells = stack.axes.each_ref().map(|axis| axis.count());
    let chosen = level.map(|level| stack.level_indices(Some(level))).transpose()?;
    let sizes: Vec<_> =
        stack.levels.iter().filter(|_| chosen.is_none()).map(|levels| levels.values.len()).collect();
    let layers = sizes.iter().fold(stack.times.len(), |layers, &size| layers.saturating_mul(size));
    if layers.saturating_mul(cells[0] * cells[1]) > MAX_SCANNED {
        refuse!(
            "{layers} layers of {} x {} cells are more than the limit of {MAX_SCANNED} values",
            cells[0],
            cells[1]
        );
    }
    let mut values = Values::default();
    let per_time = layers / stack.times.len();
    for layer in 0..layers {
        let digits = sizes
            .iter()
            .scan(layer % per_time, |rest, size| Some(std::mem::replace(rest, *rest / size) % size));
        let read = (stack.read)(layer / per_time, &chosen.clone().unwrap_or_else(|| digits.collect()))?;
        values.add(&read, |cell| stack.centre(cell));
    }
    if !sizes.is_empty() {
        stack.notes.push(stack.ask_for_level());
    }
    let variable = Variable {
        crs: stack.crs.to_string(),
        bounds: stack.bounds(),
        time: (stack.times.len() > 1).then(|| TimeSpan::of(&stack.times, stack.time_units)),
        shape: Shape::Grid {
            cells,
            regular: stack.places.is_none() && stack.axes.iter().all(|axis| axis.is_even),
            levels: stack.levels,
        },
        variable: stack.name,
        units: stack.units,
        values,
    };
    Ok((variable, stack.notes))
}

fn describe_samples(samples: Samples) -> (Variable, Vec<String>) {
    let mut values = Values { missing: samples.skipped, ..Values::default() };
    values.add(&samples.values, |row| samples.positions[row]);
    let mut time = samples.times.as_ref().map(|times| TimeSpan::of(times, Some(samples.time_unit.into())));
    if let Some(time) = time.as_mut().filter(|_| samples.is_dated) {
        let date = |seconds: f64| {
            jiff::Timestamp::from_second(seconds.floor() as i64).map(|at| at.strftime("%F %T").to_string())
        };
        time.dates = date(time.first).ok().zip(date(time.last).ok()).map(Into::into);
    }
    let variable = Variable {
        crs: samples.crs.to_string(),
        bounds: samples.bounds(),
        time,
        shape: Shape::Samples { columns: samples.columns },
        variable: samples.name,
        units: samples.units,
        values,
    };
    (variable, samples.notes)
}
