//! Tables that list the cells of a grid, one to a row.

use peakflock_core::Vec2;

use super::readings::Samples;
use crate::{
    Stack,
    frame::wrapped,
    grid::{Axis, stack::MAX_CELLS},
};

/// In a map with holes most cells have their neighbours; among scattered samples that fall on a lattice, few do.
const MIN_SHARE_WITH_NEIGHBOURS: f64 = 0.85;
/// The most cells, with or without data, for each row of the table.
const MAX_CELLS_PER_ROW: usize = 20;

impl Samples {
    /// The grid that the samples fill, if they are the cells of one.
    pub fn as_grid(&self) -> Option<Stack> {
        let places = || self.positions.iter().chain(&self.blanks);
        let is_lon_lat = self.crs.is_degrees();
        let west = self.bounds().min.x;
        let easting = |x: f64| if is_lon_lat { wrapped(x, west) } else { x };
        let xs = distinct(places().map(|place| easting(place.x)));
        let ys = distinct(places().map(|place| place.y));
        let (columns, cells) = (xs.len(), xs.len() * ys.len());
        if cells > MAX_CELLS_PER_ROW * places().count() {
            return None;
        }
        let mut axes = [Axis::through(xs, false).ok()?, Axis::through(ys, false).ok()?];
        let cell =
            |place: &Vec2| Some(axes[1].index_at(place.y)? * columns + axes[0].index_at(easting(place.x))?);
        let mut listed = vec![false; cells];
        for place in places() {
            listed[cell(place)?] = true;
        }
        let count = listed.iter().filter(|&&is| is).count();
        let followed = |stride: usize| {
            let pairs = (0..cells).filter(|&at| listed[at] && listed[(at + stride) % cells]);
            pairs.count() as f64 >= MIN_SHARE_WITH_NEIGHBOURS * count as f64
        };
        if !(axes.iter().all(|axis| axis.is_even && axis.count() > 2) && followed(1) && followed(columns)) {
            return None;
        }

        // A log that visits each cell once is one layer, whatever its clock says.
        let times = self.times.as_ref().filter(|_| self.values.len() > count);
        let steps = times.map_or(vec![0.0], |times| distinct(times.iter().copied()));
        if steps.len() * count > 2 * places().count() || steps.len() * cells > MAX_CELLS {
            return None;
        }
        let mut layers = vec![vec![f64::NAN; cells]; steps.len()];
        for (row, (place, &value)) in self.positions.iter().zip(&self.values).enumerate() {
            let step = times.map_or(0, |times| steps.partition_point(|&step| step < times[row]));
            if !std::mem::replace(&mut layers[step][cell(place)?], value).is_nan() {
                return None;
            }
        }
        if is_lon_lat && places().any(|place| place.x < west) {
            let written_from = if places().any(|place| place.x < 0.0) { -180.0 } else { 0.0 };
            axes[0].centres.iter_mut().for_each(|x| *x = wrapped(*x, written_from));
        }
        let read = Box::new(move |step: usize, _: &[usize]| Ok(std::mem::take(&mut layers[step])));
        let flat = Stack::flat(self.name.clone(), self.crs.clone(), axes, read);
        let time_units = (self.time_unit == "seconds").then(|| self.time_unit.into());
        Some(Stack { times: steps, time_units, units: self.units.clone(), notes: self.notes.clone(), ..flat })
    }
}

fn distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}
