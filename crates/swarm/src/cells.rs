//! Scoring every cell of the map, and finding the good ones quickly.

use peakflock_core::{Grid, Maps};
use peakflock_gp::vectorised;

use crate::terrain::Terrain;

/// Writes `score(mean, variance, extra)` plus the terrain's bias for each cell, where `extras` is any other map.
/// Scores should be of order 1.
#[inline(always)]
pub(crate) fn score_cells(
    maps: &Maps,
    extras: &[f64],
    terrain: &Terrain,
    out: &mut [f64],
    score: impl Fn(f64, f64, f64) -> f64,
) {
    vectorised(
        #[inline(always)]
        move || {
            let count = out.len();
            let mean = &maps.mean[..count];
            let variance = &maps.variance[..count];
            let extras = &extras[..count];
            let bias = &terrain.bias[..count];
            for cell in 0..count {
                out[cell] = score(mean[cell], variance[cell], extras[cell]) + bias[cell];
            }
        },
    );
}

/// The best score in each square of cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Blocks {
    columns: usize,
    side: usize,
    /// For each row of blocks, the best score in each column of cells.
    strips: Vec<f64>,
}

impl Blocks {
    /// A square region gets at most `across`² blocks.
    pub(crate) fn pool(&mut self, scores: &[f64], grid: &Grid, across: f64) {
        (self.columns, self.side) = (grid.counts[0], ((scores.len() as f64).sqrt() / across).ceil() as usize);
        self.strips.clear();
        self.strips.resize(self.columns * grid.counts[1].div_ceil(self.side), f64::NEG_INFINITY);
        vectorised(
            #[inline(always)]
            || {
                let bands = scores.chunks(self.side * self.columns);
                for (strip, band) in self.strips.chunks_exact_mut(self.columns).zip(bands) {
                    for row in band.chunks_exact(self.columns) {
                        for (best, &score) in strip.iter_mut().zip(row) {
                            *best = if score > *best { score } else { *best };
                        }
                    }
                }
            },
        );
    }

    pub(crate) fn bests(&self) -> impl Iterator<Item = f64> {
        let blocks = self.strips.chunks_exact(self.columns).flat_map(|strip| strip.chunks(self.side));
        blocks.map(|block| {
            block.iter().fold(f64::NEG_INFINITY, |best, &score| if score > best { score } else { best })
        })
    }

    /// The cell that gave a block its best score.
    pub(crate) fn best_cell(&self, scores: &[f64], block: usize) -> usize {
        let across = self.columns.div_ceil(self.side);
        let band = block / across;
        let left = block % across * self.side;
        let strip = &self.strips[band * self.columns..][..self.columns];
        let column = best_of(left..self.columns.min(left + self.side), strip);
        let first = band * self.side * self.columns + column;
        best_of((first..scores.len()).step_by(self.columns).take(self.side), scores)
    }
}

fn best_of(indices: impl Iterator<Item = usize>, scores: &[f64]) -> usize {
    indices.reduce(|best, index| if scores[index] > scores[best] { index } else { best }).unwrap_or(0)
}
