//! Whole fields that a belief allows, by probability-field simulation (Srivastava, 1992): each site's own
//! distribution, read at the level that a correlated field of normal numbers gives it.
//!
//! Neighbouring sites err together where the field is smooth or unread, and each by itself among readings.

use peakflock_core::{Sites, random::stream};
use peakflock_gp::vectorised;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Field;

/// Enough to tell a chance of 90% from one of 80%.
pub(crate) const COUNT: usize = 40;
/// Errors are shared within squares of about these shares of the region's side: one the size of the gaps in a
/// thorough survey, and one the size of those in a sparse one.
const REACHES: [f64; 2] = [0.06, 0.24];

/// The normal numbers for one layout of sites. Each draw starts at another place in them.
#[derive(Clone, Debug)]
pub struct Draws {
    /// Independent numbers, and then one list that is smooth over each of [`REACHES`].
    normals: [Vec<f64>; 3],
    weights: [Vec<f64>; 3],
    values: Vec<f64>,
}

impl Draws {
    pub fn new(sites: &Sites) -> Self {
        let length = 2 * sites.median.len();
        let mut random = stream(0, "draws", &[]);
        let side = sites.grid.bounds.scale();
        let normals = [0.0, REACHES[0], REACHES[1]].map(|reach| {
            let mut normals: Vec<f64> = (0..length).map(|_| random.sample(StandardNormal)).collect();
            // With the rows laid end to end, sums along the list and down it are as smooth from any start.
            for (axis, stride) in [1, sites.grid.counts[0]].into_iter().enumerate() {
                let cells =
                    ((reach * side / sites.grid.spacing()[axis]) as usize).clamp(1, sites.grid.counts[axis]);
                normals = running_sums(&normals, stride, cells);
            }
            let sd = (normals.iter().map(|normal| normal * normal).sum::<f64>() / length as f64).sqrt();
            normals.into_iter().map(|normal| normal / sd).collect()
        });
        Self { normals, weights: Default::default(), values: Vec::new() }
    }

    /// Calls `visit` with each draw. The same sites give the same draws.
    pub fn each(&mut self, sites: &Sites, mut visit: impl FnMut(&Field)) {
        let count = sites.median.len();
        self.share_out(sites);
        self.values.resize(count, 0.0);
        let cells = sites.grid.point_count();
        let homes: Vec<usize> =
            sites.positions[cells..].iter().map(|&position| sites.grid.nearest(position)).collect();
        for draw in 0..COUNT {
            // Draws come in opposite pairs, whose starts are spread by the golden ratio.
            let start = (((draw / 2) as f64 * 0.618_034).fract() * count as f64) as usize;
            let sign = if draw % 2 == 0 { 1.0 } else { -1.0 };
            let [own, near, far] = self.normals.each_ref().map(|normals| &normals[start..][..count]);
            let [of_own, of_near, of_far] = self.weights.each_ref().map(|weights| &weights[..count]);
            let [median, below, above] =
                [&sites.median, &sites.below, &sites.above].map(|list| &list[..count]);
            let values = &mut self.values[..count];
            let homes = &homes;
            vectorised(
                #[inline(always)]
                move || {
                    for cell in 0..count {
                        values[cell] = sign
                            * (of_own[cell] * own[cell]
                                + of_near[cell] * near[cell]
                                + of_far[cell] * far[cell]);
                    }
                    // A site off the grid errs with the cell that it is in.
                    for (site, &cell) in (cells..count).zip(homes) {
                        values[site] = values[cell];
                    }
                    for site in 0..count {
                        let z = values[site];
                        let [below, above] = [below[site], above[site]];
                        values[site] = median[site] + z * if z > 0.0 { above } else { below };
                    }
                },
            );
            visit(&Field { grid: sites.grid, positions: &sites.positions, values: &self.values });
        }
    }

    /// Splits each site's variance among the three lists. Sums over a square share about two thirds of their
    /// variance a third of its side apart, so an error that reaches that far gives that square half of its own.
    fn share_out(&mut self, sites: &Sites) {
        let side = sites.grid.bounds.scale();
        let count = sites.gap.len();
        self.weights.iter_mut().for_each(|weights| weights.resize(count, 0.0));
        let [own, near, far] = self.weights.each_mut().map(|weights| &mut weights[..count]);
        vectorised(
            #[inline(always)]
            move || {
                for (site, (gap, reach)) in sites.gap.iter().zip(&sites.reach).enumerate() {
                    let squared = gap.max(*reach).powi(2);
                    let [over_near, over_far] =
                        REACHES.map(|reach| squared / (squared + (reach * side / 3.0).powi(2)));
                    own[site] = (1.0 - over_near).sqrt();
                    near[site] = (over_near - over_far).sqrt();
                    far[site] = over_far.sqrt();
                }
            },
        );
    }
}

/// For each number, the sum of `count` that are `stride` apart from it on, going round from the end to the start.
fn running_sums(numbers: &[f64], stride: usize, count: usize) -> Vec<f64> {
    let at = |index: usize| numbers[index % numbers.len()];
    let mut sums: Vec<f64> =
        (0..stride).map(|first| (0..count).map(|step| at(first + step * stride)).sum()).collect();
    for before in 0..numbers.len() - stride {
        sums.push(sums[before] - at(before) + at(before + count * stride));
    }
    sums
}
