//! A gridded variable as ground truth: even cells in the local frame.

use peakflock_core::{Bounds, Layer, Raster, Vec2};

use super::{MAX_CELLS, Stack};
use crate::{
    Crs, Frame, Result,
    error::refuse,
    frame::{eastwards, west_of, wrapped},
};

/// The most cells along a side of a grid that has to be projected.
const MAX_PROJECTED_SIDE: f64 = 3000.0;

pub struct Field {
    /// In the local frame.
    pub raster: Raster,
    pub frame: Frame,
    pub name: String,
    pub units: Option<String>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

impl Stack {
    /// Reads every time of one level. `window`, in the file's coordinates, crops the grid to the cells that it touches.
    pub fn field(mut self, level: Option<&str>, window: Option<Bounds>) -> Result<Field> {
        let level = self.level_indices(level)?;
        let step = Vec2::from(self.axes.each_ref().map(super::Axis::step));
        let area = self.cropped(window, step)?;
        let longitudes = self.axes[0].centres.iter().copied();
        let west = west_of(longitudes.clone().fold(f64::MAX, f64::min), longitudes.fold(f64::MIN, f64::max));
        let frame = Frame::over_grid(self.crs.clone(), area, west);
        let bounds = frame.local_bounds(area);
        let counts = if frame.keeps_grids() {
            area.size().component_div(&step)
        } else {
            // Half the size of a cell at the edge that is further from the pole, so that none is stepped over.
            let edge =
                Vec2::new(area.min.x, if area.min.y + area.max.y > 0.0 { area.min.y } else { area.max.y });
            let length = |offset| (frame.to_local(edge + offset) - frame.to_local(edge)).norm();
            let side = length(Vec2::new(step.x, 0.0)).min(length(Vec2::new(0.0, step.y))) / 2.0;
            bounds.size() / side.max(bounds.size().max() / MAX_PROJECTED_SIDE)
        };
        let counts = [counts.x, counts.y].map(|count| count.round().max(1.0) as usize);
        if (counts[0] * counts[1]).saturating_mul(self.times.len()) > MAX_CELLS {
            refuse!(
                "{} times of {} x {} cells are more than the limit of {MAX_CELLS} values; narrow the area with \
                 region.bounds, or keep fewer times in the file",
                self.times.len(),
                counts[0],
                counts[1]
            );
        }

        let mut raster = Raster { bounds, counts, layers: Vec::new() };
        let sources = self.sources(&raster, &frame, area);
        for (index, &time) in self.times.iter().enumerate().filter(|(_, time)| time.is_finite()) {
            let given = (self.read)(index, &level)?;
            let values =
                sources.iter().map(|&cell| given.get(cell as usize).copied().unwrap_or(f64::NAN)).collect();
            raster.layers.push(Layer { time, values });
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
        Ok(Field { raster, frame, name: self.name, units: self.units, notes: self.notes })
    }

    /// The part of the grid that the window touches, out to whole cells.
    fn cropped(&self, window: Option<Bounds>, step: Vec2) -> Result<Bounds> {
        let whole = self.bounds();
        let Some(given) = window else { return Ok(whole) };
        let (mut window, mut limits) = (given, whole);
        if self.crs == Crs::LonLat {
            window = eastwards(window);
            let middle = |bounds: Bounds| bounds.min.x.midpoint(bounds.max.x);
            let turns = Vec2::new(360.0 * ((middle(whole) - middle(window)) / 360.0).round(), 0.0);
            window = Bounds { min: window.min + turns, max: window.max + turns };
            if whole.size().x + step.x / 2.0 > 360.0 {
                (limits.min.x, limits.max.x) = (f64::NEG_INFINITY, f64::INFINITY);
            }
        }
        let in_cells = |point| (limits.clamp(point) - whole.min).component_div(&step);
        let [min, max] = [
            in_cells(window.min).map(|at| (at + 1e-6).floor()),
            in_cells(window.max).map(|at| (at - 1e-6).ceil()),
        ]
        .map(|cells| whole.min + cells.component_mul(&step));
        if !(Bounds { min, max }).is_proper() {
            let [given, whole] = [given, whole].map(<[f64; 4]>::from);
            refuse!("the area {given:?} lies outside the map, which covers {whole:?} in {}", self.crs);
        }
        Ok(Bounds { min, max })
    }

    /// For each cell of the raster, the cell of the file that it shows, or `u32::MAX`.
    fn sources(&self, raster: &Raster, frame: &Frame, area: Bounds) -> Vec<u32> {
        let ([x, y], [columns, rows]) = (&self.axes, raster.counts);
        let column = |at: f64| x.index_at(if frame.is_lon_lat() { wrapped(at, x.span()[0]) } else { at });
        let cell = |column: Option<usize>, row: Option<usize>| {
            column.zip(row).map_or(u32::MAX, |(column, row)| (row * x.count() + column) as u32)
        };
        let place = |cell| frame.to_file(raster.centre(cell));
        if frame.keeps_grids() {
            let across: Vec<_> = (0..columns).map(|at| column(place(at).x)).collect();
            let up = (0..rows).map(|at| y.index_at(place(at * columns).y));
            return up.flat_map(|row| across.iter().map(move |&column| cell(column, row))).collect();
        }
        let in_area = |at: &Vec2| area.contains(Vec2::new(wrapped(at.x, area.min.x), at.y));
        let source = |at: Vec2| cell(column(at.x), y.index_at(at.y));
        (0..columns * rows).map(|at| Some(place(at)).filter(in_area).map_or(u32::MAX, source)).collect()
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
