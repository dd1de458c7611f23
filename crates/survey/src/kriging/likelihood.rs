//! A composite likelihood: a sample of small blocks of neighbours, at every scale, each solved exactly.

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::{
    kernel::{Kernel, Point},
    process::EXACT_SITES,
    system::{Datum, System},
};

const BLOCK: usize = 64;
const FINEST_BLOCKS: usize = 24;
/// Each coarser level keeps one site in this many.
const THINNING: usize = 4;

/// Sites are a line if their variance across is under about this share of their variance along.
const THIN: f64 = 0.03;

/// The mean of `count` readings.
#[derive(Clone, Copy)]
pub(super) struct Pool {
    pub(super) point: Point,
    pub(super) value: f64,
    pub(super) count: f64,
}

pub(super) struct Likelihood {
    /// Each with its weight.
    blocks: Vec<(Vec<Pool>, f64)>,
}

/// About `count` runs of `length` items, with weights that average one. Runs whose values vary most are the likeliest,
/// so that one small plume in a wide, flat survey is not missed.
pub(super) fn sample_runs<T>(
    items: &[T],
    length: usize,
    count: usize,
    value: impl Fn(&T) -> f64,
) -> Vec<(&[T], f64)> {
    let runs: Vec<_> = items.chunks(length).collect();
    if runs.len() <= count {
        return runs.into_iter().map(|run| (run, 1.0)).collect();
    }
    let roughness =
        |run: &&[T]| run.windows(2).map(|pair| (value(&pair[0]) - value(&pair[1])).powi(2)).sum::<f64>();
    let roughness: Vec<_> = runs.iter().map(roughness).collect();
    let typical = roughness.iter().sum::<f64>() / runs.len() as f64 + f64::MIN_POSITIVE;
    let share = count as f64 / runs.len() as f64;
    let mut due = 0.499;
    let chosen = runs.into_iter().zip(roughness).filter_map(|(run, roughness)| {
        let chance = (share * (0.5 + 0.5 * roughness / typical)).min(1.0);
        due += chance;
        (due >= 1.0).then(|| {
            due -= 1.0;
            (run, share / chance)
        })
    });
    chosen.collect()
}

impl Likelihood {
    /// `pools` are in the order of a tree.
    pub(super) fn new(mut pools: Vec<Pool>) -> Self {
        if pools.len() <= EXACT_SITES {
            return Self { blocks: vec![(pools, 1.0)] };
        }
        let mut likelihood = Self { blocks: Vec::new() };
        let mut count = FINEST_BLOCKS;
        while pools.len() >= BLOCK / 2 {
            likelihood.add(&pools, count.min(pools.len().div_ceil(BLOCK)));
            pools = pools.into_iter().step_by(THINNING).collect();
            count = (count / THINNING).max(2);
        }
        likelihood
    }

    /// Adds about `count` blocks of these pools.
    pub(super) fn add(&mut self, pools: &[Pool], count: usize) {
        let runs = sample_runs(pools, BLOCK, count, |pool| pool.value);
        self.blocks.extend(runs.into_iter().map(|(run, weight)| (run.to_vec(), weight)));
    }

    /// Whether the sites within `reach` of a site mostly lie along a line, such as a road, and so say nothing of the
    /// field across it.
    pub(super) fn is_along_lines(&self, reach: f64) -> bool {
        let is_line = |pools: &[Pool], centre: &Pool| {
            let offsets = pools
                .iter()
                .map(|pool| (pool.point - centre.point).xy())
                .filter(|offset| offset.norm() < reach);
            let spread: Matrix2<f64> = offsets.clone().map(|offset| offset * offset.transpose()).sum();
            (offsets.count() > 4).then(|| spread.determinant() <= THIN * spread.trace().powi(2))
        };
        let votes = self
            .blocks
            .iter()
            .flat_map(|(pools, _)| pools.iter().step_by(8).filter_map(|centre| is_line(pools, centre)));
        votes.map(|is_line| if is_line { 1 } else { -1 }).sum::<i32>() > 0
    }

    /// The weighted number of sites, less the one that each block spends on its own mean.
    pub(super) fn size(&self) -> f64 {
        self.blocks.iter().map(|(pools, weight)| (pools.len() - 1) as f64 * weight).sum()
    }

    /// Minus twice the log-likelihood, and the field's variance that goes with it. A known `noise` fixes that.
    pub(super) fn deviance(&self, kernel: &Kernel, noise: Option<f64>) -> [f64; 2] {
        let metric = kernel.metric();
        let site = |pool: &Pool| Datum {
            point: metric(&pool.point),
            value: pool.value,
            noise: kernel.noise / pool.count,
        };
        let evidence = |(pools, weight): &(Vec<Pool>, f64)| {
            System::new(*kernel, &pools.iter().map(site).collect::<Vec<_>>())
                .factor
                .evidence()
                .map(|term| term * weight)
        };
        let terms: Vec<_> = self.blocks.par_iter().with_min_len(4).map(evidence).collect();
        let [misfit, log_determinant] = [0, 1].map(|term| terms.iter().map(|terms| terms[term]).sum::<f64>());
        // One made-up site at the spread of the values keeps a survey of two readings from seeming certain.
        let misfit = misfit + 1.0;
        let size = self.size() + 1.0;
        let variance = noise.map_or(misfit / size, |noise| noise / kernel.noise);
        [misfit / variance + size * variance.ln() + log_determinant, variance]
    }
}
