//! How well hyperparameters explain the samples, by Vecchia's approximation: each sample is predicted from a
//! few near ones that come before it in a shuffled order. Early samples have distant neighbours and late ones
//! have close neighbours, so every length scale is tested, at a cost that hardly grows with the run.
//!
//! It only ranks candidates, so it works in single precision, on values of order 1.

use std::array::from_fn;

use pulp::Simd;

use crate::{
    Sample,
    hyperparameters::Hyperparameters,
    kernel::{Kernel, LANES, LENGTHS, Lanes, each_loss},
    numerics::nearest::nearest_before,
    numerics::simd::vectorised,
};

const NEIGHBOURS: usize = 12;
/// The neighbours, and then the sample that they predict.
const MEMBERS: usize = NEIGHBOURS + 1;
const PAIRS: usize = MEMBERS * NEIGHBOURS / 2;
/// The most samples that are predicted.
const TARGETS: usize = 384;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Pair {
    correlations: [Lanes; LENGTHS.len()],
    ticks_apart: Lanes,
}

/// A member that is absent is all zeros.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Member {
    is_present: Lanes,
    /// 1 over the readings in the sample.
    rarity: Lanes,
    value: Lanes,
}

struct Group {
    pairs: [Pair; PAIRS],
    members: [Member; MEMBERS],
}

pub(crate) struct Likelihood {
    noise_variance: f64,
    /// The members' values are measured from `origin`, in multiples of `unit`.
    origin: f64,
    unit: f64,
    groups: Vec<Group>,
}

impl Likelihood {
    /// `typical` gives the size of the values.
    pub(crate) fn new(samples: &[Sample], side: f64, noise_variance: f64, typical: &Hyperparameters) -> Self {
        let origin = typical.mean;
        let unit = (typical.variance() + typical.nugget + noise_variance).sqrt().max(1e-100);
        // Multiples of the golden ratio spread each stretch of the order over the whole record.
        let mut order: Vec<u32> = (0..samples.len() as u32).collect();
        order.sort_unstable_by_key(|index| index.wrapping_mul(0x9e37_79b9));
        let samples: Vec<Sample> = order.iter().map(|&index| samples[index as usize]).collect();
        let places = [0, 1].map(|axis| {
            let scaled = |sample: &Sample| (sample.position[axis] - samples[0].position[axis]) / side;
            samples.iter().map(|sample| scaled(sample) as f32).collect::<Vec<f32>>()
        });
        let count = samples.len();
        let first = TARGETS / 4;
        let spread_out =
            |k: usize| if k < first { k } else { first + (k - first) * (count - first) / (TARGETS - first) };
        let targets: Vec<usize> =
            if count <= TARGETS { (0..count).collect() } else { (0..TARGETS).map(spread_out).collect() };
        let mut distances = Vec::new();
        let groups = targets.chunks(LANES).map(|targets| {
            let mut group = Group { pairs: [Pair::default(); PAIRS], members: [Member::default(); MEMBERS] };
            let mut coordinates = [[[0.0; LANES]; 3]; MEMBERS];
            for (lane, &target) in targets.iter().enumerate() {
                let chosen = nearest_before::<NEIGHBOURS>(target, &places, &mut distances)
                    .into_iter()
                    .chain([Some(target)])
                    .enumerate();
                for (slot, index) in chosen.filter_map(|(slot, index)| Some((slot, index?))) {
                    let member = &mut group.members[slot];
                    let [x, y, tick] = &mut coordinates[slot];
                    member.is_present[lane] = 1.0;
                    member.value[lane] = ((samples[index].value - origin) / unit) as f32;
                    member.rarity[lane] = samples[index].count.recip() as f32;
                    (x[lane], y[lane]) = (places[0][index], places[1][index]);
                    tick[lane] = (samples[index].tick - samples[target].tick) as f32;
                }
            }
            vectorised(
                #[inline(always)]
                || group.correlate(&coordinates),
            );
            group
        });
        Self { groups: groups.collect(), noise_variance, origin, unit }
    }

    /// The log-likelihood, up to a constant.
    pub(crate) fn of(&self, candidate: &Hyperparameters) -> f64 {
        let Self { origin, unit, .. } = *self;
        let share = |variance: f64| (variance / (unit * unit)) as f32;
        let scaled = Scaled {
            mean: ((candidate.mean - origin) / unit) as f32,
            kernel: candidate.kernel(unit),
            noise: share(self.noise_variance + candidate.nugget),
        };
        log_likelihood(&self.groups, &scaled)
    }
}

/// A candidate, in the members' units.
struct Scaled {
    mean: f32,
    kernel: Kernel,
    noise: f32,
}

impl Group {
    /// Fills in the pairs from each member's x and y, in sides of the region, and its tick.
    #[inline(always)]
    fn correlate(&mut self, coordinates: &[[Lanes; 3]; MEMBERS]) {
        let mut pairs = self.pairs.iter_mut();
        for (i, [x, y, tick]) in coordinates.iter().enumerate() {
            for (j, ([other_x, other_y, other_tick], pair)) in
                coordinates[..i].iter().zip(&mut pairs).enumerate()
            {
                let a = &self.members[i].is_present;
                let b = &self.members[j].is_present;
                let squared: Lanes =
                    from_fn(|lane| (x[lane] - other_x[lane]).powi(2) + (y[lane] - other_y[lane]).powi(2));
                each_loss(
                    squared,
                    #[inline(always)]
                    |level, losses| {
                        pair.correlations[level] = from_fn(|lane| a[lane] * b[lane] * (1.0 - losses[lane]))
                    },
                );
                pair.ticks_apart = from_fn(|lane| (tick[lane] - other_tick[lane]).abs());
            }
        }
    }
}

/// Eliminates the neighbours one by one, which leaves each target's conditional error and variance.
#[pulp::with_simd(log_likelihood = pulp::Arch::new())]
#[inline(always)]
fn log_likelihood_with<'a, S: Simd>(simd: S, groups: &'a [Group], scaled: &'a Scaled) -> f64 {
    let Scaled { kernel, .. } = scaled;
    let [one, mean, noise, flicker, squared_drift] =
        [1.0, scaled.mean, scaled.noise, kernel.flicker, kernel.squared_drift]
            .map(|one| simd.splat_f32s(one));
    let total = simd.splat_f32s((1.0 + Kernel::JITTER) * kernel.variance());
    let variances = kernel.variances.map(|variance| simd.splat_f32s(variance));
    let zero = simd.splat_f32s(0.0);
    let mut matrix = [[zero; MEMBERS]; MEMBERS];
    let mut errors = [zero; MEMBERS];
    let mut sum = 0.0;
    for group in groups {
        let mut last_errors = [0.0_f32; LANES];
        let mut last_variances = [0.0_f32; LANES];
        for part in 0..LANES / S::F32_LANES {
            let load = |lanes: &Lanes| S::as_simd_f32s(lanes).0[part];
            let mut pairs = group.pairs.iter();
            for (row, member) in group.members.iter().enumerate() {
                for (entry, pair) in matrix[row][..row].iter_mut().zip(&mut pairs) {
                    let mut in_space = zero;
                    for (variance, correlations) in variances.iter().zip(&pair.correlations) {
                        in_space = simd.mul_add_f32s(*variance, load(correlations), in_space);
                    }
                    let ticks = load(&pair.ticks_apart);
                    let fading =
                        simd.mul_add_f32s(simd.mul_add_f32s(squared_drift, ticks, flicker), ticks, one);
                    *entry = simd.div_f32s(in_space, fading);
                }
                let is_present = load(&member.is_present);
                let own = simd.mul_add_f32s(noise, load(&member.rarity), total);
                matrix[row][row] = simd.mul_add_f32s(is_present, own, simd.sub_f32s(one, is_present));
                errors[row] = simd.mul_f32s(is_present, simd.sub_f32s(load(&member.value), mean));
            }
            for pivot in 0..NEIGHBOURS {
                let per_pivot = simd.div_f32s(simd.neg_f32s(one), matrix[pivot][pivot]);
                for row in pivot + 1..MEMBERS {
                    let ratio = simd.mul_f32s(matrix[row][pivot], per_pivot);
                    errors[row] = simd.mul_add_f32s(ratio, errors[pivot], errors[row]);
                    #[expect(clippy::needless_range_loop, reason = "it reads a column while it writes a row")]
                    for column in pivot + 1..=row {
                        matrix[row][column] =
                            simd.mul_add_f32s(ratio, matrix[column][pivot], matrix[row][column]);
                    }
                }
            }
            S::as_mut_simd_f32s(&mut last_errors).0[part] = errors[NEIGHBOURS];
            S::as_mut_simd_f32s(&mut last_variances).0[part] = matrix[NEIGHBOURS][NEIGHBOURS];
        }
        let misfits: Lanes = from_fn(|lane| last_errors[lane].powi(2) / last_variances[lane]);
        sum += misfits.map(f64::from).iter().sum::<f64>()
            + last_variances.map(f64::from).iter().product::<f64>().ln();
    }
    -0.5 * sum
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use peakflock_core::Vec2;

    use super::*;

    /// With no more samples than members, each is predicted from all before it, and the approximation is exact.
    #[test]
    fn a_few_samples_get_the_exact_gaussian_likelihood() {
        let sample = |k: usize| {
            let position = Vec2::new((k * 7 % 13) as f64, (k * k % 5) as f64) * 1.5;
            Sample {
                count: (1 + k % 3) as f64,
                ..Sample::single(9 * k as u64, position, 3.0 + (k as f64).sin())
            }
        };
        let samples: Vec<_> = (0..MEMBERS).map(sample).collect();
        let width = 50.0;
        let noise = 0.04;
        let variances = [0.01, 0.02, 0.05, 0.1, 0.5, 0.3, 0.2, 0.4, 0.1];
        let fitted =
            Hyperparameters { mean: 2.8, variances, nugget: 0.02, flicker: 0.003, drift: 0.01, rate: 0.0 };
        let covariance = DMatrix::from_fn(MEMBERS, MEMBERS, |i, j| {
            let a = samples[i];
            let b = samples[j];
            let squared = ((a.position - b.position) / width).norm_squared();
            let lag = (a.tick - b.tick).abs();
            let near: f64 = LENGTHS
                .iter()
                .zip(variances)
                .map(|(length, variance)| variance * (-0.5 * squared / length.powi(2)).exp())
                .sum();
            let own = (noise + fitted.nugget) / a.count;
            near / (1.0 + fitted.flicker * lag + (fitted.drift * lag).powi(2))
                + if i == j { own } else { 0.0 }
        });
        let errors = DVector::from_fn(MEMBERS, |i, _| samples[i].value - fitted.mean);
        // The likelihood is of the values in its own unit.
        let likelihood = Likelihood::new(&samples, width, noise, &fitted);
        let exact = MEMBERS as f64 * likelihood.unit.ln()
            - 0.5 * covariance.determinant().ln()
            - 0.5 * errors.dot(&covariance.lu().solve(&errors).unwrap());
        let found = likelihood.of(&fitted);
        assert!((found - exact).abs() < 5e-3, "{found} for {exact}");
    }
}
