//! How well hyperparameters explain the samples, by Vecchia's approximation: each sample is predicted from a
//! few near ones that come before it in a shuffled order. Early samples have distant neighbours and late ones
//! have close neighbours, so every length scale is tested, at a cost that does not grow with the run.

use std::array::from_fn;

use crate::{
    Sample,
    basis::bell,
    hyperparameters::{Hyperparameters, LENGTHS},
    simd::vectorised,
    table::LANES,
    warp::Warp,
};

const NEIGHBOURS: usize = 8;
/// The neighbours, and then the sample that they predict.
const MEMBERS: usize = NEIGHBOURS + 1;
const PAIRS: usize = MEMBERS * NEIGHBOURS / 2;
/// The most samples that are predicted.
const TARGETS: usize = 256;

/// One number for each of the samples that are predicted side by side.
type Lanes = [f64; LANES];

#[derive(Clone)]
struct Group {
    /// For each pair of members, their correlation at each of [`LENGTHS`], and the ticks between them.
    pairs: [([[f32; LANES]; LENGTHS.len()], [f32; LANES]); PAIRS],
    /// Indices into the samples. One past the last stands for a member that is absent.
    members: [[u32; LANES]; MEMBERS],
}

pub(crate) struct Likelihood {
    samples: Vec<Sample>,
    noise_variance: f64,
    groups: Vec<Group>,
    /// Under `warp`: each sample's value and the square of the slope there.
    warped: Vec<[f64; 2]>,
    warp: Option<Warp>,
}

impl Likelihood {
    pub(crate) fn new(samples: &[Sample], basis_width: f64, noise_variance: f64) -> Self {
        // Multiples of the golden ratio spread each stretch of the order over the whole record.
        let mut order: Vec<u32> = (0..samples.len() as u32).collect();
        order.sort_unstable_by_key(|index| index.wrapping_mul(0x9e37_79b9));
        let samples: Vec<Sample> = order.iter().map(|&index| samples[index as usize]).collect();
        let places = [0, 1].map(|axis| {
            let scaled =
                |sample: &Sample| ((sample.position[axis] - samples[0].position[axis]) / basis_width) as f32;
            samples.iter().map(scaled).collect::<Vec<f32>>()
        });
        let (count, first) = (samples.len(), TARGETS / 4);
        let targets: Vec<usize> = match count <= TARGETS {
            true => (0..count).collect(),
            false => (0..first)
                .chain((0..TARGETS - first).map(|k| first + k * (count - first) / (TARGETS - first)))
                .collect(),
        };
        let mut distances = Vec::new();
        let groups = targets.chunks(LANES).map(|targets| {
            let mut group =
                Group { pairs: [Default::default(); PAIRS], members: [[count as u32; LANES]; MEMBERS] };
            for (lane, &target) in targets.iter().enumerate() {
                group.fill(lane, members_for(target, &places, &mut distances), &samples, basis_width);
            }
            group
        });
        Self { groups: groups.collect(), samples, noise_variance, warped: Vec::new(), warp: None }
    }

    /// The log-likelihood, up to a constant.
    pub(crate) fn of(&mut self, candidate: &Hyperparameters) -> f64 {
        let warp = candidate.warp;
        if self.warp.replace(warp) != Some(warp) {
            self.warped.clear();
            self.warped.extend(
                self.samples
                    .iter()
                    .map(|sample| [warp.apply(sample.value), warp.slope(sample.value).powi(2)]),
            );
        }
        vectorised(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for group in &self.groups {
                    total += self.of_group(group, candidate);
                }
                total
            },
        )
    }

    /// Eliminates the neighbours one by one, which leaves the target's conditional error and variance.
    #[inline(always)]
    fn of_group(&self, group: &Group, candidate: &Hyperparameters) -> f64 {
        // In units of the field's variance, so that the product of variances below stays in range.
        let unit = candidate.variances.iter().sum::<f64>() + candidate.nugget + self.noise_variance;
        let (shares, per_sd) = (candidate.variances.map(|variance| variance / unit), unit.sqrt().recip());
        let noise_rate = candidate.rate * (1.0 - candidate.drift_share);
        let drift_rate = candidate.rate * candidate.drift_share / crate::knob!("HORIZON", 50.0);
        let mut matrix = [[[0.0; LANES]; MEMBERS]; MEMBERS];
        let mut errors: [Lanes; MEMBERS] = [[0.0; LANES]; MEMBERS];
        let (mut pairs, mut jacobian, mut targets) = (group.pairs.iter(), 1.0, 0.0);
        for (i, members) in group.members.iter().enumerate() {
            for (entry, (correlations, lag)) in matrix[i][..i].iter_mut().zip(&mut pairs) {
                for lane in 0..LANES {
                    let mut sum = 0.0;
                    for (share, correlation) in shares.iter().zip(correlations) {
                        sum += share * f64::from(correlation[lane]);
                    }
                    // A mixture of exponential decays, close to the filter's own and far cheaper.
                    let lag = f64::from(lag[lane]);
                    entry[lane] = sum / (1.0 + (noise_rate + drift_rate * lag) * lag);
                }
            }
            matrix[i][i] = [1.0; LANES];
            for (lane, &member) in members.iter().enumerate() {
                let Some(&[value, squared_slope]) = self.warped.get(member as usize) else { continue };
                let noise = (self.noise_variance * squared_slope + candidate.nugget)
                    / (self.samples[member as usize].count * unit);
                // The jitter outweighs the rounding of the stored correlations.
                matrix[i][i][lane] = shares.iter().sum::<f64>() + noise + 1e-5;
                errors[i][lane] = (value - candidate.mean) * per_sd;
                if i == NEIGHBOURS {
                    jacobian *= squared_slope;
                    targets += 1.0;
                }
            }
        }
        for pivot in 0..NEIGHBOURS {
            let inverse = matrix[pivot][pivot].map(f64::recip);
            for i in pivot + 1..MEMBERS {
                let ratio: Lanes = from_fn(|lane| matrix[i][pivot][lane] * inverse[lane]);
                errors[i] = from_fn(|lane| errors[i][lane] - ratio[lane] * errors[pivot][lane]);
                for j in pivot + 1..=i {
                    matrix[i][j] = from_fn(|lane| matrix[i][j][lane] - ratio[lane] * matrix[j][pivot][lane]);
                }
            }
        }
        let (error, variance) = (errors[NEIGHBOURS], matrix[NEIGHBOURS][NEIGHBOURS]);
        let misfit: f64 = (0..LANES).map(|lane| error[lane] * error[lane] / variance[lane]).sum();
        -0.5 * (misfit + (variance.iter().product::<f64>() / jacobian).ln() + targets * unit.ln())
    }
}

/// The nearest samples before `target`, and last of all `target`.
fn members_for(
    target: usize,
    [xs, ys]: &[Vec<f32>; 2],
    distances: &mut Vec<f32>,
) -> [Option<usize>; MEMBERS] {
    distances.resize(target, 0.0);
    let (x, y, mut nearest) = (xs[target], ys[target], [(f32::INFINITY, None); NEIGHBOURS]);
    vectorised(
        #[inline(always)]
        || {
            for (distance, (other_x, other_y)) in distances.iter_mut().zip(xs.iter().zip(ys)) {
                *distance = (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y);
            }
            for (first, chunk) in (0..).step_by(32).zip(distances.chunks(32)) {
                let limit = nearest[NEIGHBOURS - 1].0;
                let mut closer = 0_u32;
                for (bit, &distance) in chunk.iter().enumerate() {
                    closer |= u32::from(distance < limit) << bit;
                }
                while closer != 0 {
                    let offset = closer.trailing_zeros() as usize;
                    closer &= closer - 1;
                    let place = nearest.iter().filter(|(other, _)| *other <= chunk[offset]).count();
                    if place < NEIGHBOURS {
                        nearest.copy_within(place..NEIGHBOURS - 1, place + 1);
                        nearest[place] = (chunk[offset], Some(first + offset));
                    }
                }
            }
        },
    );
    from_fn(|member| nearest.get(member).map_or(Some(target), |(_, index)| *index))
}

impl Group {
    fn fill(&mut self, lane: usize, members: [Option<usize>; MEMBERS], samples: &[Sample], basis_width: f64) {
        let longest = basis_width * LENGTHS[4];
        let mut pairs = self.pairs.iter_mut();
        for (i, member) in members.iter().enumerate() {
            for (other, (correlations, lag)) in members[..i].iter().zip(&mut pairs) {
                let Some((a, b)) = member.zip(*other).map(|(a, b)| (&samples[a], &samples[b])) else {
                    continue;
                };
                // Halving a length raises a Gaussian correlation to the fourth power.
                let level = bell(((a.position - b.position) / longest).norm_squared() / 2.0);
                let broad = level.powi(16);
                let basis = broad.powi(16);
                let fine = if basis > 0.2 { basis.powi(16) } else { 0.0 };
                for (out, correlation) in
                    correlations.iter_mut().zip([fine, basis, broad.powi(4), broad, level])
                {
                    out[lane] = if correlation > 1e-9 { correlation as f32 } else { 0.0 };
                }
                lag[lane] = (a.tick - b.tick).abs() as f32;
            }
            if let Some(index) = member {
                self.members[i][lane] = *index as u32;
            }
        }
    }
}
