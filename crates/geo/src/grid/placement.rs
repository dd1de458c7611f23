//! Where the cells of a file fall in the local frame.

use peakflock_core::{Bounds, Grid, Raster};

use crate::Frame;

/// The most cells along a side of a grid that has to be projected.
pub(super) const MAX_PROJECTED_SIDE: f64 = 3000.0;
pub(super) const NO_CELL: u32 = u32::MAX;

/// A raster without layers yet, and for each of its cells the cell of the file that it shows.
pub(super) struct Placement {
    pub(super) raster: Raster,
    pub(super) frame: Frame,
    pub(super) sources: Vec<u32>,
}

/// The centres of a raster's cells.
pub fn cell_centres(raster: &Raster) -> Grid {
    let (min, max) = (raster.centre(0), raster.centre(raster.counts[0] * raster.counts[1] - 1));
    Grid { bounds: Bounds { min, max }, counts: raster.counts }
}
