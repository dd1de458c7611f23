//! What is believed of a field at a list of places, which is all that a goal needs to know.

use crate::{Grid, Maps, Peak, Vec2, Z_95};

/// The standard deviations taken off a median, so that a known place beats a guess of the same height.
const CAUTION: f64 = 0.5;

/// The first sites are the points of a grid. Any after them lie off it, where the field may have a narrow top.
#[derive(Clone, Debug)]
pub struct Sites {
    pub grid: Grid,
    pub positions: Vec<Vec2>,
    /// NaN where a site is outside the free region.
    pub median: Vec<f64>,
    /// The standard deviations of the lower and the upper half of each distribution.
    pub below: Vec<f64>,
    pub above: Vec<f64>,
    /// The distance to the nearest reading.
    pub gap: Vec<f64>,
    /// The same, with each reading counted as farther off by as much as the field has moved on since.
    pub void: Vec<f64>,
    /// The distance over which the error there is shared. Where this is less than the gap, the gap stands for it.
    pub reach: Vec<f64>,
    /// How far the field stays alike, which is about the width of its features.
    pub length: f64,
}

impl Sites {
    /// The points of some maps, each with a gap of zero.
    pub fn of_maps(maps: &Maps, is_free: impl Fn(Vec2) -> bool) -> Self {
        let mut sites = Self::blank(maps.grid, 0);
        for (site, &median) in maps.mean.iter().enumerate() {
            let position = sites.positions[site];
            sites.set(site, position, if is_free(position) { median } else { f64::NAN }, maps.interval(site));
        }
        sites
    }

    /// The points of `grid` and `extra` more sites, none of them free yet.
    pub fn blank(grid: Grid, extra: usize) -> Self {
        let count = grid.point_count() + extra;
        Self {
            grid,
            positions: grid.points().chain(std::iter::repeat(grid.bounds.min)).take(count).collect(),
            median: vec![f64::NAN; count],
            below: vec![0.0; count],
            above: vec![0.0; count],
            gap: vec![0.0; count],
            void: vec![0.0; count],
            reach: vec![0.0; count],
            length: 0.5 * grid.bounds.scale(),
        }
    }

    /// Sets one site from its median and its 95% interval.
    pub fn set(&mut self, site: usize, position: Vec2, median: f64, [low, high]: [f64; 2]) {
        self.positions[site] = position;
        self.median[site] = median;
        self.below[site] = ((median - low) / Z_95).max(0.0);
        self.above[site] = ((high - median) / Z_95).max(0.0);
    }

    /// Adds a site off the grid, with a gap of zero.
    pub fn push(&mut self, position: Vec2, median: f64, interval: [f64; 2]) {
        self.positions.push(position);
        for list in [
            &mut self.median,
            &mut self.below,
            &mut self.above,
            &mut self.gap,
            &mut self.void,
            &mut self.reach,
        ] {
            list.push(0.0);
        }
        self.set(self.positions.len() - 1, position, median, interval);
    }

    pub fn interval(&self, site: usize) -> [f64; 2] {
        [self.median[site] - Z_95 * self.below[site], self.median[site] + Z_95 * self.above[site]]
    }

    /// The site that is most surely high. `None` if no site is free.
    pub fn best(&self) -> Option<usize> {
        let mut best = (f64::NEG_INFINITY, None);
        for (site, (median, below)) in self.median.iter().zip(&self.below).enumerate() {
            let height = median - CAUTION * below;
            if height > best.0 {
                best = (height, Some(site));
            }
        }
        best.1
    }

    pub fn peak(&self, site: usize) -> Peak {
        Peak::new(self.positions[site], self.median[site])
    }
}
