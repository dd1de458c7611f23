//! A composite likelihood: a sample of small blocks of neighbours, at every scale, each solved exactly.

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::{
    kernel::{Covariance, Kernel, Point},
    process::EXACT_SITES,
    system::{Datum, System},
};

/// At the same cost, many blocks of 32 gave maps as good as fewer of 64.
const BLOCK: usize = 32;
/// Each coarser level has half as many blocks, down to this many. The coarse levels decide the map between tracks.
const FEWEST_BLOCKS: usize = 12;
/// A level with too few blocks is taken up to this many times, through different sites.
const REPEATS: usize = 6;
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
    /// The row of one of them.
    pub(super) reading: u32,
}

pub(super) struct Likelihood {
    pub(super) blocks: Vec<Block>,
}

#[derive(Clone)]
pub(super) struct Block {
    pub(super) pools: Vec<Pool>,
    pub(super) weight: f64,
    /// Blocks of one sweep cover different ground. Each sweep covers the same ground again.
    pub(super) sweep: usize,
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
    // Just off a half, so that equal chances do not add up to a tie.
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
    /// `pools` are in the order of a tree. The finest level has about `most` blocks.
    pub(super) fn new(pools: &[Pool], most: usize) -> Self {
        if pools.len() <= EXACT_SITES {
            return Self { blocks: vec![Block { pools: pools.to_vec(), weight: 1.0, sweep: 0 }] };
        }
        let mut likelihood = Self { blocks: Vec::new() };
        let mut stride = 1;
        let mut count = most;
        while pools.len() / stride >= BLOCK / 2 {
            let runs = pools.len().div_ceil(stride * BLOCK);
            let repeats = (count / runs).clamp(1, stride.min(REPEATS));
            for repeat in 0..repeats {
                let thinned: Vec<_> = pools.iter().skip(repeat * stride / repeats).step_by(stride).collect();
                likelihood.add(&thinned, count);
            }
            stride *= THINNING;
            count = (count / 2).max(FEWEST_BLOCKS).min(most);
        }
        likelihood
    }

    /// Adds about `count` blocks of these pools.
    pub(super) fn add(&mut self, pools: &[&Pool], count: usize) {
        let length = pools.len().div_ceil(pools.len().div_ceil(BLOCK));
        let runs = sample_runs(pools, length, count, |pool| pool.value);
        let sweep = self.blocks.last().map_or(0, |block| block.sweep + 1);
        self.blocks.extend(runs.into_iter().map(|(run, weight)| Block {
            pools: run.iter().map(|&&pool| pool).collect(),
            weight,
            sweep,
        }));
    }

    pub(super) fn sites(&self) -> usize {
        self.blocks.iter().map(|block| block.pools.len()).sum()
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
        let votes = self.blocks.iter().flat_map(|Block { pools, .. }| {
            pools.iter().step_by(8).filter_map(|centre| is_line(pools, centre))
        });
        votes.map(|is_line| if is_line { 1 } else { -1 }).sum::<i32>() > 0
    }

    /// How a kernel fares. A known `noise` fixes the variance, which is otherwise the one that fits best.
    pub(super) fn terms(&self, kernel: &Kernel, noise: Option<f64>) -> Terms {
        let covariance = kernel.covariance();
        let innovations = |block: &Block| {
            let system = block.system(kernel, &covariance);
            // A block spends its first site on its own mean.
            system.factor.innovations()[1..]
                .iter()
                .map(|&[score, precision]| Term { weight: block.weight, score, log_sd: -precision.ln() })
                .collect()
        };
        let blocks: Vec<Vec<_>> = self.blocks.par_iter().with_min_len(8).map(innovations).collect();
        let mut terms = blocks.concat();
        // One made-up site at the spread of the values keeps a survey of two readings from seeming certain.
        terms.push(Term { weight: 1.0, score: 1.0, log_sd: 0.0 });
        let size: f64 = terms.iter().map(|term| term.weight).sum();
        let misfit: f64 = terms.iter().map(|term| term.weight * term.score.powi(2)).sum();
        let variance = noise.map_or(misfit / size, |noise| noise / kernel.noise);
        let sd = variance.sqrt();
        let log_sd = sd.ln();
        for term in &mut terms {
            term.score /= sd;
            term.log_sd += log_sd;
        }
        Terms { terms, variance }
    }
}

impl Block {
    pub(super) fn system<'a>(&self, kernel: &Kernel, covariance: &'a Covariance) -> System<'a> {
        let metric = kernel.metric();
        let site = |pool: &Pool| Datum {
            point: metric(&pool.point),
            spread: 0.0,
            value: pool.value,
            noise: kernel.noise / pool.count,
        };
        System::new(covariance, self.pools.iter().map(site).collect())
    }
}

/// One site, as it is predicted from those before it in its block.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) weight: f64,
    /// The error, in standard deviations.
    pub(super) score: f64,
    pub(super) log_sd: f64,
}

impl Term {
    pub(super) fn deviance(&self) -> f64 {
        self.weight * (self.score.powi(2) + 2.0 * self.log_sd)
    }
}

pub(super) struct Terms {
    pub(super) terms: Vec<Term>,
    /// The broad layer's.
    pub(super) variance: f64,
}

impl Terms {
    /// Minus twice the log-likelihood.
    pub(super) fn deviance(&self) -> f64 {
        self.terms.iter().map(Term::deviance).sum()
    }
}
