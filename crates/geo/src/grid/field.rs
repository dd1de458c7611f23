//! A gridded variable as ground truth: even cells in the local frame.

use peakflock_core::{Bounds, Layer, Raster};

use super::{placement::Placement, stack::Stack};
use crate::{Frame, Result, refuse, seconds_in};

/// As UDUNITS has it, and so CF.
const DAYS_IN_A_YEAR: f64 = 365.242_198_781;

pub struct Field {
    /// In the local frame.
    pub raster: Raster,
    pub frame: Frame,
    pub name: String,
    pub units: Option<String>,
    /// Whether the file says what unit its times are in.
    pub has_clock: bool,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

impl Stack {
    /// Reads every time of one level. `window`, in the file's coordinates, crops the grid to the cells that it touches.
    pub fn field(mut self, level: Option<&str>, window: Option<Bounds>) -> Result<Field> {
        let level = self.level_indices(level)?;
        let Placement { mut raster, frame, sources } = match &self.places {
            Some(places) => self.place_curved(places, window)?,
            None => self.place_straight(window)?,
        };
        let seconds = self.time_units.as_deref().and_then(seconds_per_step);
        for (index, &time) in self.times.iter().enumerate().filter(|(_, time)| time.is_finite()) {
            let given = (self.read)(index, &level)?;
            let values =
                sources.iter().map(|&cell| given.get(cell as usize).copied().unwrap_or(f64::NAN)).collect();
            raster.layers.push(Layer { time: time * seconds.unwrap_or(1.0), values });
        }
        raster.layers.retain(|layer| layer.values.iter().any(|value| !value.is_nan()));
        raster.layers.sort_by(|a, b| a.time.total_cmp(&b.time));
        raster.layers.dedup_by(|a, b| a.time == b.time);
        if raster.layers.is_empty() {
            refuse!("no cell of the area has data");
        }
        if raster.layers.len() < self.times.len() {
            let left_out = self.times.len() - raster.layers.len();
            self.notes.push(format!("left out {left_out} times that repeat another or have no data"));
        }
        self.notes.extend(bridge_passing_gaps(&mut raster.layers));
        let has_clock = seconds.is_some();
        Ok(Field { raster, frame, name: self.name, units: self.units, has_clock, notes: self.notes })
    }
}

/// For units such as "hours since 1970-01-01".
fn seconds_per_step(units: &str) -> Option<f64> {
    match units.split_whitespace().next()?.to_lowercase().as_str() {
        "month" | "months" => Some(seconds_in("day")? * DAYS_IN_A_YEAR / 12.0),
        "year" | "years" => Some(seconds_in("day")? * DAYS_IN_A_YEAR),
        unit => seconds_in(unit),
    }
}

/// A cell that lacks data at any time is closed to agents. Where passing gaps, such as clouds, would close most of the
/// map, each cell keeps its last value through them instead.
fn bridge_passing_gaps(layers: &mut [Layer]) -> Option<String> {
    let mut counts = vec![0_u32; layers.get(1)?.values.len()];
    for layer in layers.iter() {
        counts.iter_mut().zip(&layer.values).for_each(|(count, value)| *count += u32::from(!value.is_nan()));
    }
    let ever = counts.iter().filter(|&&count| count > 0).count();
    let passing = ever - counts.iter().filter(|&&count| count as usize == layers.len()).count();
    if 2 * passing <= ever {
        return (passing > 0)
            .then(|| format!("{passing} cells lack data at some times, and are closed throughout"));
    }
    let forwards = (1..layers.len()).map(|to| [to - 1, to]);
    for pair in forwards.clone().chain(forwards.rev().map(|[from, to]| [to, from])) {
        let [from, to] = layers.get_disjoint_mut(pair).expect("two neighbouring layers");
        to.values
            .iter_mut()
            .zip(&from.values)
            .filter(|(value, _)| value.is_nan())
            .for_each(|(value, held)| *value = *held);
    }
    Some(format!("{passing} cells lack data at some times, and keep their last value through them"))
}
