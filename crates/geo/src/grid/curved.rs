//! Curvilinear grids, as lake and ocean models have, which give each cell a longitude and a latitude of its own.

use nalgebra::Matrix2;
use peakflock_core::{Bounds, Grid, Raster, Vec2};

use super::{
    placement::{MAX_PROJECTED_SIDE, NO_CELL, Placement, cell_centres},
    stack::Stack,
};
use crate::{Frame, Result, refuse};

/// How far from its centre a cell reaches, in cells. A little over a half, so that bends leave no cracks.
const REACH: f64 = 0.65;
/// A cell that spans more than this share of the map has a neighbour on the far side of a seam.
const MAX_SPAN: f64 = 0.5;

impl Stack {
    pub(super) fn place_curved(&self, places: &[Vec2], window: Option<Bounds>) -> Result<Placement> {
        let frame =
            Frame::around(self.crs.clone(), places.iter().copied().filter(|place| !place.sum().is_nan()));
        let columns = self.axes[0].count();
        let local: Vec<_> = places.iter().map(|&place| frame.to_local(place)).collect();
        let whole = Bounds::around(local.iter().copied().filter(|place| !place.sum().is_nan()));
        let Some(whole) = whole.filter(Bounds::is_proper) else {
            refuse!("the cells' positions cover no area")
        };
        let window = window.map_or(whole, |window| frame.local_bounds(window));
        let bounds = whole.shared_with(window);
        if !bounds.is_proper() {
            refuse!("the area lies outside the map");
        }
        let side = (3.0 * (places.len() as f64).sqrt()).min(MAX_PROJECTED_SIDE);
        let raster = Raster { bounds, counts: Grid::about(bounds, side as usize).counts, layers: Vec::new() };
        self.check_size(raster.counts)?;
        let centres = cell_centres(&raster);

        let mut nearest = vec![(REACH as f32, NO_CELL); centres.point_count()];
        for (cell, centre) in local.iter().enumerate() {
            let step = |stride: usize, is_last: bool| {
                local[if is_last { cell - stride } else { cell + stride }] - centre
            };
            let sides =
                [step(1, cell % columns == columns - 1), step(columns, cell + columns >= local.len())];
            let reach = (sides[0].abs() + sides[1].abs()) * REACH;
            let inverse = Matrix2::from_columns(&sides).try_inverse();
            let Some(to_cells) = inverse.filter(|_| reach.max() < MAX_SPAN * whole.size().max()) else {
                continue;
            };
            let ([low, high], width) =
                ([centre - reach, centre + reach].map(|corner| centres.nearest(corner)), centres.counts[0]);
            for row in low / width..=high / width {
                for target in (low % width..=high % width).map(|column| row * width + column) {
                    let distance = (to_cells * (centres.point(target) - centre)).abs();
                    let distance = distance.x.max(distance.y) as f32;
                    if distance < nearest[target].0 {
                        nearest[target] = (distance, cell as u32);
                    }
                }
            }
        }
        Ok(Placement { raster, frame, sources: nearest.into_iter().map(|(_, cell)| cell).collect() })
    }
}
