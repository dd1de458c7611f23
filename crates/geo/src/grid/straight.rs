//! Grids whose rows and columns follow the axes of the file's coordinates.

use peakflock_core::{Bounds, Raster, Vec2};

use super::{
    axis::Axis,
    placement::{MAX_PROJECTED_SIDE, NO_CELL, Placement},
    stack::Stack,
};
use crate::{
    Frame, Result,
    frame::{eastwards, west_of, wrapped},
    refuse,
};

impl Stack {
    pub(super) fn place_straight(&self, window: Option<Bounds>) -> Result<Placement> {
        let step = Vec2::from(self.axes.each_ref().map(Axis::step));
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
        self.check_size(counts)?;
        let raster = Raster { bounds, counts, layers: Vec::new() };
        Ok(Placement { sources: self.sources(&raster, &frame, area), raster, frame })
    }

    /// The part of the grid that the window touches, out to whole cells.
    fn cropped(&self, window: Option<Bounds>, step: Vec2) -> Result<Bounds> {
        let whole = self.bounds();
        let Some(given) = window else { return Ok(whole) };
        let (mut window, mut limits) = (given, whole);
        if self.crs.is_degrees() {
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
            refuse!(
                "the area {given:?} lies outside the map, which covers {whole:?} in {}; if that system is wrong, name the right one with --crs",
                self.crs
            );
        }
        Ok(Bounds { min, max })
    }

    /// For each cell of the raster, the cell of the file that it shows, or [`NO_CELL`].
    fn sources(&self, raster: &Raster, frame: &Frame, area: Bounds) -> Vec<u32> {
        let ([x, y], [columns, rows]) = (&self.axes, raster.counts);
        let column = |at: f64| x.index_at(if frame.is_lon_lat() { wrapped(at, x.span()[0]) } else { at });
        let cell = |column: Option<usize>, row: Option<usize>| {
            column.zip(row).map_or(NO_CELL, |(column, row)| (row * x.count() + column) as u32)
        };
        let place = |cell| frame.to_file(raster.centre(cell));
        if frame.keeps_grids() {
            let across: Vec<_> = (0..columns).map(|at| column(place(at).x)).collect();
            let up = (0..rows).map(|at| y.index_at(place(at * columns).y));
            return up.flat_map(|row| across.iter().map(move |&column| cell(column, row))).collect();
        }
        let in_area = |at: &Vec2| area.contains(Vec2::new(wrapped(at.x, area.min.x), at.y));
        let source = |at: Vec2| cell(column(at.x), y.index_at(at.y));
        (0..columns * rows).map(|at| Some(place(at)).filter(in_area).map_or(NO_CELL, source)).collect()
    }
}
