//! Whole fields that a belief allows, by probability-field simulation (Srivastava, 1992): each site's own
//! distribution, read at the level that a correlated field of normal numbers gives it.
//!
//! Neighbouring sites err together where both are far from any reading, and each by itself among readings.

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
                let sum = |first: usize| {
                    (0..cells).map(|step| normals[(first + step * stride) % length]).sum::<f64>()
                };
                normals = (0..length).map(sum).collect();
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
        for draw in 0..COUNT {
            // Draws come in opposite pairs, whose starts are spread by the golden ratio.
            let start = (((draw / 2) as f64 * 0.618_034).fract() * count as f64) as usize;
            let sign = if draw % 2 == 0 { 1.0 } else { -1.0 };
            let [own, near, far] = self.normals.each_ref().map(|normals| &normals[start..][..count]);
            let [of_own, of_near, of_far] = self.weights.each_ref().map(|weights| &weights[..count]);
            let [median, below, above] =
                [&sites.median, &sites.below, &sites.above].map(|list| &list[..count]);
            let values = &mut self.values[..count];
            vectorised(
                #[inline(always)]
                move || {
                    for site in 0..count {
                        let z =
                            of_own[site] * own[site] + of_near[site] * near[site] + of_far[site] * far[site];
                        let z = sign * z;
                        values[site] = median[site] + z.max(0.0) * above[site] + z.min(0.0) * below[site];
                    }
                },
            );
            visit(&Field { grid: sites.grid, positions: &sites.positions, values: &self.values });
        }
    }

    /// Splits each site's variance among the three lists. A gap of half a reach gives that reach half of it.
    fn share_out(&mut self, sites: &Sites) {
        let side = sites.grid.bounds.scale();
        let count = sites.gap.len();
        self.weights.iter_mut().for_each(|weights| weights.resize(count, 0.0));
        let [own, near, far] = self.weights.each_mut().map(|weights| &mut weights[..count]);
        vectorised(
            #[inline(always)]
            move || {
                for (site, gap) in sites.gap.iter().enumerate() {
                    let [over_near, over_far] = REACHES.map(|reach| gap / (gap + 0.5 * reach * side));
                    own[site] = (1.0 - over_near).sqrt();
                    near[site] = (over_near - over_far).sqrt();
                    far[site] = over_far.sqrt();
                }
            },
        );
    }
}
