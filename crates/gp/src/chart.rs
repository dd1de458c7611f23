//! An estimator's running picture of the field: over its grid for strategies, and as sites for goals.

use std::{fmt, sync::Arc};

use peakflock_core::{Grid, Maps, Sites, Tick, Vec2, Z_95};

use crate::{Sample, kriging::Prediction, numerics::simd::vectorised};

/// An old reading recedes at this share of the speed at which the field moves on. At 0.1 and 0.2, regret on changing
/// fields was no lower, and at 0.2 the intervals of three agents held 87% of a wind field, not 94%.
const AGEING: f64 = 0.4;

/// Whether agents may be at a point.
pub type IsFree = Arc<dyn Fn(Vec2) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Chart {
    pub(crate) maps: Maps,
    pub(crate) even_variance: Vec<f64>,
    pub(crate) sites: Sites,
    pub(crate) is_free: IsFree,
    /// For each point of the grid, whether its site is free.
    pub(crate) is_open: Vec<bool>,
    /// Whether high ground must be up to date, though the rest may lag.
    pub(crate) favours_high_ground: bool,
    /// The squared distance from each point of the grid to the nearest reading, in sides of the region.
    squared_gaps: Vec<f32>,
    /// The same, with each reading moved away by as far as the field has moved on since.
    squared_voids: Vec<f32>,
    axes: [Vec<f32>; 2],
}

impl fmt::Debug for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Chart").field("grid", &self.maps.grid).finish_non_exhaustive()
    }
}

impl Chart {
    /// With room for `extra` sites off the grid.
    pub(crate) fn new(grid: Grid, extra: usize) -> Self {
        let cells = grid.point_count();
        let axis = |axis: usize| {
            grid.axis(axis).map(|at| ((at - grid.bounds.min[axis]) / grid.bounds.scale()) as f32).collect()
        };
        Self {
            maps: Maps::normal(grid, vec![0.0; cells], vec![0.0; cells]),
            even_variance: vec![0.0; cells],
            sites: Sites::blank(grid, extra),
            is_free: Arc::new(move |point| grid.bounds.contains(point)),
            is_open: vec![true; cells],
            favours_high_ground: false,
            squared_gaps: vec![1.0; cells],
            squared_voids: vec![1.0; cells],
            axes: [axis(0), axis(1)],
        }
    }

    pub(crate) fn set_cell(&mut self, cell: usize, prediction: Prediction) {
        self.maps.mean[cell] = prediction.mean;
        self.maps.variance[cell] = prediction.variance;
        self.even_variance[cell] = prediction.even_variance;
        if self.is_open[cell] {
            self.set_site(cell, self.sites.positions[cell], prediction);
        }
    }

    /// Sets the `extra`th site off the grid.
    pub(crate) fn set_extra(&mut self, extra: usize, position: Vec2, prediction: Prediction) {
        let site = self.is_open.len() + extra;
        if (self.is_free)(position) {
            self.set_site(site, position, prediction);
        } else {
            self.sites.median[site] = f64::NAN;
        }
    }

    fn set_site(&mut self, site: usize, position: Vec2, prediction: Prediction) {
        let Prediction { mean, variance, reach, .. } = prediction;
        let margin = Z_95 * variance.sqrt();
        self.sites.set(site, position, mean, [mean - margin, mean + margin]);
        self.sites.reach[site] = reach;
    }

    pub(crate) fn forget_gaps(&mut self) {
        self.squared_gaps.fill(1.0);
        self.squared_voids.fill(1.0);
    }

    /// Widens the voids by `elapsed` ticks of a field that moves at `speed` sides a tick, and narrows them and the
    /// gaps by some samples.
    pub(crate) fn narrow_gaps(&mut self, samples: &[Sample], elapsed: Tick, now: Tick, speed: f64) {
        let bounds = self.maps.grid.bounds;
        let side = bounds.scale();
        let speed = speed * AGEING;
        let moved = (elapsed as f64 * speed) as f32;
        let Self { squared_gaps, squared_voids, axes: [xs, ys], sites, .. } = self;
        // The bits of positive numbers are in their order, and compare faster.
        let narrow = |held: &mut f32, other: f32| *held = f32::from_bits(held.to_bits().min(other.to_bits()));
        let mut across = xs.clone();
        vectorised(
            #[inline(always)]
            || {
                squared_voids.iter_mut().for_each(|void| *void = (void.sqrt() + moved).min(1.0).powi(2));
                for sample in samples {
                    let place = ((sample.position - bounds.min) / side).cast::<f32>();
                    let stale = ((now as f64 - sample.tick) * speed).powi(2) as f32;
                    across.iter_mut().zip(&*xs).for_each(|(squared, x)| *squared = (x - place.x).powi(2));
                    let rows =
                        squared_gaps.chunks_exact_mut(xs.len()).zip(squared_voids.chunks_exact_mut(xs.len()));
                    for ((gaps, voids), y) in rows.zip(&*ys) {
                        let up = (y - place.y).powi(2);
                        for ((gap, void), across) in gaps.iter_mut().zip(voids).zip(&across) {
                            narrow(gap, up + across);
                            narrow(void, up + across + stale);
                        }
                    }
                }
                for (out, squares) in [(&mut sites.gap, &*squared_gaps), (&mut sites.void, &*squared_voids)] {
                    out.iter_mut()
                        .zip(squares)
                        .for_each(|(out, squared)| *out = side * f64::from(squared.sqrt()));
                }
            },
        );
    }
}
