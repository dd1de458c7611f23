//! Sums of Gaussian bumps, which every built-in field is, and the search for their extremes.

use peakflock_core::{Grid, Peak, Region, Vec2};

use super::extremes::{Extremes, blank_map};

/// Beyond this squared distance in widths, a bump is under 1e-17 of its height.
const NEGLIGIBLE: f64 = 40.0;
/// Grid points across the narrowest bump's width. A summit is then at most 6% above the nearest point.
const POINTS_PER_WIDTH: f64 = 3.0;
/// Every local best within this share of the range of the overall best is climbed.
const CONTENDER_MARGIN: f64 = 0.1;
const HALVINGS: usize = 7;

/// `height · exp(−|s − centre|² / width²)`
#[derive(Clone, Copy, Debug)]
pub(super) struct Bump {
    pub(super) centre: Vec2,
    pub(super) width: f64,
    pub(super) height: f64,
}

impl Bump {
    fn falloff(&self, squared_distance: f64) -> f64 {
        let exponent = squared_distance / (self.width * self.width);
        if exponent < NEGLIGIBLE { (-exponent).exp() } else { 0.0 }
    }
}

pub(super) fn sum(bumps: &[Bump], point: Vec2) -> f64 {
    bumps.iter().map(|bump| bump.height * bump.falloff((point - bump.centre).norm_squared())).sum()
}

/// Adds the bumps to a map. Each is a factor along x times one along y, so a row costs no exponentials.
pub(super) fn add_over(bumps: &[Bump], grid: &Grid, values: &mut [f64]) {
    let mut along_x = Vec::new();
    for bump in bumps {
        along_x.clear();
        along_x.extend(grid.axis(0).map(|x| bump.falloff((x - bump.centre.x).powi(2))));
        for (row, y) in values.chunks_mut(along_x.len()).zip(grid.axis(1)) {
            let height = bump.height * bump.falloff((y - bump.centre.y).powi(2));
            if height != 0.0 {
                row.iter_mut().zip(&along_x).for_each(|(value, factor)| *value += height * factor);
            }
        }
    }
}

/// A grid just fine enough to show every summit, which is then climbed.
pub(super) struct ExtremesSearch {
    grid: Grid,
    blank: Vec<f64>,
    values: Vec<f64>,
}

impl ExtremesSearch {
    pub(super) fn new(region: &Region, bumps: &[Bump]) -> Self {
        let narrowest = bumps.iter().map(|bump| bump.width).fold(f64::MAX, f64::min);
        // At the edge of an obstacle the best point is on a slope, where a coarse grid misses more.
        let density = if region.is_open() { POINTS_PER_WIDTH } else { 3.0 * POINTS_PER_WIDTH };
        let grid = Grid::about(region.bounds, 2 + (density * region.bounds.scale() / narrowest) as usize);
        Self { grid, blank: blank_map(region, &grid), values: Vec::new() }
    }

    pub(super) fn extremes(&mut self, bumps: &[Bump], region: &Region) -> Extremes {
        self.values.clone_from(&self.blank);
        add_over(bumps, &self.grid, &mut self.values);
        let free = || self.values.iter().copied().enumerate().filter(|(_, value)| !value.is_nan());
        let Some((lowest, low)) = free().min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return Extremes::default();
        };
        let high = free().fold(low, |high, (_, value)| high.max(value));
        let climb = |index, sign: f64| self.climb(index, region, |point| sign * sum(bumps, point));
        let summits = free()
            .filter(|&(index, value)| {
                value >= high - CONTENDER_MARGIN * (high - low) && self.is_summit(index)
            })
            .map(|(index, _)| climb(index, 1.0));
        let peak = summits.max_by(|a, b| a.value.total_cmp(&b.value)).expect("the highest point is a summit");
        let lowest = climb(lowest, -1.0);
        Extremes { peak, lowest: Peak { value: -lowest.value, ..lowest } }
    }

    fn is_summit(&self, index: usize) -> bool {
        let [columns, rows] = self.grid.counts;
        let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        !around(index / columns, rows).any(|row| {
            around(index % columns, columns)
                .any(|column| self.values[row * columns + column] > self.values[index])
        })
    }

    /// A compass search over free points, with ever shorter steps.
    fn climb(&self, index: usize, region: &Region, height: impl Fn(Vec2) -> f64) -> Peak {
        let start = self.grid.point(index);
        let mut best = Peak::new(start, height(start));
        let mut step = self.grid.spacing();
        for _ in 0..HALVINGS {
            step /= 2.0;
            for direction in [Vec2::x(), Vec2::y()].into_iter().flat_map(|axis| [axis, -axis]) {
                loop {
                    let point = best.position() + direction.component_mul(&step);
                    let value = height(point);
                    if value <= best.value || !region.is_free(point) {
                        break;
                    }
                    best = Peak::new(point, value);
                }
            }
        }
        best
    }
}
