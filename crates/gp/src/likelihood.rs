//! How well hyperparameters explain the samples, by Vecchia's approximation: each sample is predicted from a
//! few near ones that come before it in a shuffled order. Early samples have distant neighbours and late ones
//! have close neighbours, so every length scale is tested, at a cost that hardly grows with the run.
//!
//! It only ranks candidates, so it works in single precision, on values of order 1.

use std::array::from_fn;

use crate::{
    Sample,
    hyperparameters::{Hyperparameters, LENGTHS},
    numerics::exponential::fast_bell,
    numerics::nearest::nearest_before,
    numerics::simd::vectorised,
    warp::Warp,
};

const NEIGHBOURS: usize = 12;
/// The neighbours, and then the sample that they predict.
const MEMBERS: usize = NEIGHBOURS + 1;
const PAIRS: usize = MEMBERS * NEIGHBOURS / 2;
/// The most samples that are predicted.
const TARGETS: usize = 384;
/// Noise that outweighs rounding, as a share of the field's variance.
const JITTER: f32 = 5e-5;

/// One number for each of the samples that are predicted side by side.
const LANES: usize = 16;
type Lanes = [f32; LANES];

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
    /// The value under the current warp, and the square of the warp's slope there.
    value: Lanes,
    squared_slope: Lanes,
    sample: [u32; LANES],
}

struct Group {
    pairs: [Pair; PAIRS],
    members: [Member; MEMBERS],
}

pub(crate) struct Likelihood {
    samples: Vec<Sample>,
    noise_variance: f64,
    groups: Vec<Group>,
    warped: Option<Warped>,
}

/// How the members' values were last set.
#[derive(Clone, Copy)]
struct Warped {
    warp: Warp,
    /// They are measured from `origin`, in multiples of `unit`.
    origin: f64,
    unit: f64,
    /// What the warp and the unit add to the log-likelihood.
    log_jacobian: f64,
}

impl Likelihood {
    pub(crate) fn new(samples: &[Sample], basis_width: f64, noise_variance: f64) -> Self {
        // Multiples of the golden ratio spread each stretch of the order over the whole record.
        let mut order: Vec<u32> = (0..samples.len() as u32).collect();
        order.sort_unstable_by_key(|index| index.wrapping_mul(0x9e37_79b9));
        let samples: Vec<Sample> = order.iter().map(|&index| samples[index as usize]).collect();
        let places = [0, 1].map(|axis| {
            let scaled = |sample: &Sample| (sample.position[axis] - samples[0].position[axis]) / basis_width;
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
                    (member.is_present[lane], member.sample[lane]) = (1.0, index as u32);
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
        Self { groups: groups.collect(), samples, noise_variance, warped: None }
    }

    /// The log-likelihood, up to a constant.
    pub(crate) fn of(&mut self, candidate: &Hyperparameters) -> f64 {
        let warped = self.warped.filter(|warped| warped.warp == candidate.warp);
        let Warped { origin, unit, log_jacobian, .. } = warped.unwrap_or_else(|| self.apply_warp(candidate));
        let share = |variance: f64| (variance / (unit * unit)) as f32;
        let scaled = Scaled {
            mean: ((candidate.mean - origin) / unit) as f32,
            variances: candidate.variances.map(share),
            nugget: share(candidate.nugget),
            noise: share(self.noise_variance),
            flicker: candidate.flicker as f32,
            squared_drift: candidate.drift.powi(2) as f32,
        };
        vectorised(
            #[inline(always)]
            || {
                let mut total = log_jacobian;
                for group in &self.groups {
                    total += group.log_likelihood(&scaled);
                }
                total
            },
        )
    }

    fn apply_warp(&mut self, candidate: &Hyperparameters) -> Warped {
        let warp = candidate.warp;
        let origin = candidate.mean;
        let unit = (candidate.variances.iter().sum::<f64>() + candidate.nugget + self.noise_variance)
            .sqrt()
            .max(1e-100);
        let warped =
            |sample: &Sample| [(warp.apply(sample.value) - origin) / unit, warp.slope(sample.value).powi(2)];
        let values: Vec<[f32; 2]> =
            self.samples.iter().map(|sample| warped(sample).map(|number| number as f32)).collect();
        let mut log_jacobian = 0.0;
        for group in &mut self.groups {
            for member in &mut group.members {
                for (lane, sample) in member.sample.into_iter().enumerate() {
                    [member.value[lane], member.squared_slope[lane]] = values[sample as usize];
                }
            }
            let targets = &group.members[NEIGHBOURS];
            let count = targets.is_present.iter().sum::<f32>() as usize;
            let squared_slopes: f64 = targets.squared_slope[..count].iter().copied().map(f64::from).product();
            log_jacobian += 0.5 * squared_slopes.ln() - count as f64 * unit.ln();
        }
        *self.warped.insert(Warped { warp, origin, unit, log_jacobian })
    }
}

/// A candidate, in the members' units.
struct Scaled {
    mean: f32,
    variances: [f32; LENGTHS.len()],
    nugget: f32,
    noise: f32,
    flicker: f32,
    squared_drift: f32,
}

impl Group {
    /// Fills in the pairs from each member's x and y, in basis widths, and its tick.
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
                for (out, length) in pair.correlations.iter_mut().zip(LENGTHS) {
                    let per_length = (0.5 / (length * length)) as f32;
                    for lane in 0..LANES {
                        out[lane] = a[lane] * b[lane] * fast_bell(squared[lane] * per_length);
                    }
                }
                pair.ticks_apart = from_fn(|lane| (tick[lane] - other_tick[lane]).abs());
            }
        }
    }

    /// Eliminates the neighbours one by one, which leaves each target's conditional error and variance.
    #[inline(always)]
    fn log_likelihood(&self, scaled: &Scaled) -> f64 {
        let mut matrix = [[[0.0; LANES]; MEMBERS]; MEMBERS];
        let mut errors: [Lanes; MEMBERS] = [[0.0; LANES]; MEMBERS];
        let (mut pairs, total) = (self.pairs.iter(), (1.0 + JITTER) * scaled.variances.iter().sum::<f32>());
        for (i, member) in self.members.iter().enumerate() {
            for (entry, pair) in matrix[i][..i].iter_mut().zip(&mut pairs) {
                for (lane, (entry, lag)) in entry.iter_mut().zip(pair.ticks_apart).enumerate() {
                    let mut sum = 0.0;
                    for (variance, correlation) in scaled.variances.iter().zip(&pair.correlations) {
                        sum += variance * correlation[lane];
                    }
                    // A mixture of exponential decays: close to a single one, and far cheaper.
                    *entry = sum / (1.0 + (scaled.flicker + scaled.squared_drift * lag) * lag);
                }
            }
            for lane in 0..LANES {
                let is_present = member.is_present[lane];
                let noise = scaled.noise * member.squared_slope[lane] + scaled.nugget;
                matrix[i][i][lane] = is_present * (total + noise * member.rarity[lane]) + (1.0 - is_present);
                errors[i][lane] = is_present * (member.value[lane] - scaled.mean);
            }
        }
        for pivot in 0..NEIGHBOURS {
            let inverse = matrix[pivot][pivot].map(f32::recip);
            for i in pivot + 1..MEMBERS {
                let ratio: Lanes = from_fn(|lane| matrix[i][pivot][lane] * inverse[lane]);
                errors[i] = from_fn(|lane| errors[i][lane] - ratio[lane] * errors[pivot][lane]);
                #[expect(clippy::needless_range_loop, reason = "it reads a column while it writes a row")]
                for j in pivot + 1..=i {
                    matrix[i][j] = from_fn(|lane| matrix[i][j][lane] - ratio[lane] * matrix[j][pivot][lane]);
                }
            }
        }
        let error = errors[NEIGHBOURS];
        let variance = matrix[NEIGHBOURS][NEIGHBOURS];
        let misfits: Lanes = from_fn(|lane| error[lane] * error[lane] / variance[lane]);
        -0.5 * (misfits.map(f64::from).iter().sum::<f64>()
            + variance.map(f64::from).iter().product::<f64>().ln())
    }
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
                tick: (k * 9) as f64,
                position,
                value: 3.0 + (k as f64).sin(),
                count: (1 + k % 3) as f64,
            }
        };
        let (samples, width, noise) = ((0..MEMBERS).map(sample).collect::<Vec<_>>(), 4.0, 0.04);
        let warp = Warp { knee: 2.5, stretch: 0.8 };
        let variances = [0.1, 0.5, 0.3, 0.2, 0.4];
        let fitted = Hyperparameters {
            warp,
            mean: 2.8,
            variances,
            nugget: 0.02,
            flicker: 0.003,
            drift: 0.01,
            rate: 0.0,
        };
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
            let own = (noise * warp.slope(a.value).powi(2) + fitted.nugget) / a.count;
            near / (1.0 + fitted.flicker * lag + (fitted.drift * lag).powi(2))
                + if i == j { own } else { 0.0 }
        });
        let errors = DVector::from_fn(MEMBERS, |i, _| warp.apply(samples[i].value) - fitted.mean);
        let log_slopes: f64 = samples.iter().map(|sample| warp.slope(sample.value).ln()).sum();
        let exact = log_slopes
            - 0.5 * covariance.determinant().ln()
            - 0.5 * errors.dot(&covariance.lu().solve(&errors).unwrap());
        let found = Likelihood::new(&samples, width, noise).of(&fitted);
        assert!((found - exact).abs() < 5e-3, "{found} for {exact}");
    }
}
