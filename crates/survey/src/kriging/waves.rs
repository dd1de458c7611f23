//! The likelihood and the mean under a Gaussian kernel from all the readings at once, as a sum of sine waves (Solin
//! and Särkkä's reduced-rank process).
//!
//! So smooth a kernel draws on readings many length scales away, which a tile sees only pooled.

use std::f64::consts::{PI, TAU};

use nalgebra::DMatrix;
use peakflock_core::{Bounds, Vec2};

use super::{factor::Factor, simplex::minimise, tree::Entry};

/// A factor of this many takes some tens of milliseconds, and tuning takes a dozen or two.
const MAX_WAVES: usize = 1400;
/// How far the length scale may be tuned. The waves are chosen for the shorter end.
const LENGTHS: [f64; 2] = [0.8, 1.25];
/// The waves vanish this many length scales outside the readings.
const MARGIN: f64 = 2.5;
/// Further out than this, the vanishing edge shows.
const REACH: f64 = 0.5;
/// Waves are kept while the readings could shrink their variance by this share.
const FAINTEST: f64 = 0.2;
/// Waves are kept up to this frequency in any case, where the spectrum has fallen by e⁻⁸.
const LEAST_FREQUENCY: f64 = 4.0;
/// Under this share of noise the misfit is all rounding, and there is nothing to tune by.
const QUIET: f64 = 1e-7;
/// The first steps in the logarithms of the length and of the noise. The first is a third of the way to `LENGTHS`.
const STEPS: [f64; 2] = [-0.08, 0.3];
/// Readings are summed this many at a time, which keeps their tables in the cache.
const BATCH: usize = 512;

pub(super) struct Waves {
    /// In length scales, like every place here.
    domain: Bounds,
    readings: Bounds,
    /// By the number of half periods along x and along y.
    amplitudes: DMatrix<f64>,
}

/// The kernel that fits all the readings best. Its length is in the old length scales.
pub(super) struct Tuned {
    pub(super) length: f64,
    pub(super) noise: f64,
    pub(super) variance: f64,
}

/// The first multiples of each angle, one angle to a column, through `part` of their sines and cosines.
fn harmonics(angles: &[f64], count: usize, part: impl Fn(f64, f64) -> f64) -> DMatrix<f64> {
    let mut table = DMatrix::zeros(count, angles.len());
    for (mut column, angle) in table.column_iter_mut().zip(angles) {
        let (step_sin, step_cos) = angle.sin_cos();
        let mut sin = 0.0;
        let mut cos = 1.0;
        for entry in column.iter_mut() {
            *entry = part(sin, cos);
            (sin, cos) = (sin * step_cos + cos * step_sin, cos * step_cos - sin * step_sin);
        }
    }
    table
}

/// ΦᵀΦ and Φᵀy, for these waves with fewer than `counts` half periods.
fn normal_equations(
    entries: &[Entry],
    domain: Bounds,
    counts: [usize; 2],
    waves: &[(usize, usize)],
) -> (DMatrix<f64>, Vec<f64>) {
    // A product of two waves is a sum of four cosines, so sums of cosines are all that the readings need give.
    let mut cosines = DMatrix::zeros(2 * counts[0], 2 * counts[1]);
    let mut projections = DMatrix::zeros(counts[0], counts[1]);
    for batch in entries.chunks(BATCH) {
        let angles = [0, 1].map(|axis| {
            batch.iter().map(|entry| PI * domain.fractions(entry.point.xy())[axis]).collect::<Vec<_>>()
        });
        let [x, y] = [0, 1].map(|axis| harmonics(&angles[axis], 2 * counts[axis], |_, cos| cos));
        cosines.gemm(1.0, &x, &y.transpose(), 1.0);
        let [mut x, y] = [0, 1].map(|axis| harmonics(&angles[axis], counts[axis], |sin, _| sin));
        x.column_iter_mut().zip(batch).for_each(|(mut column, entry)| column *= entry.value);
        projections.gemm(1.0, &x, &y.transpose(), 1.0);
    }
    let gram = DMatrix::from_fn(waves.len(), waves.len(), |row, column| {
        let (x, y) = waves[row];
        let (u, v) = waves[column];
        let along_y = |x: usize| cosines[(x, y.abs_diff(v))] - cosines[(x, y + v)];
        (along_y(x.abs_diff(u)) - along_y(x + u)) / 4.0
    });
    (gram, waves.iter().map(|&wave| projections[wave]).collect())
}

impl Waves {
    /// `None` if the survey is so many length scales across that it would take too many waves.
    /// `noise` is the share to start from, and `known_noise` its variance if that is known.
    pub(super) fn fit(entries: &[Entry], noise: f64, known_noise: Option<f64>) -> Option<(Self, Tuned)> {
        let domain = Bounds::around(entries.iter().map(|entry| entry.point.xy()))?.grown(MARGIN);
        let size = domain.size();
        let density = entries.len() as f64 / size.add_scalar(1.0 - 2.0 * MARGIN).product();
        let highest =
            (2.0 * (TAU * density / noise / FAINTEST).ln()).max(LEAST_FREQUENCY.powi(2)).sqrt() / LENGTHS[0];
        let counts = [size.x, size.y].map(|side| (highest * side / PI) as usize + 1);
        if PI / 4.0 * (counts[0] as f64 * counts[1] as f64) > MAX_WAVES as f64 {
            return None;
        }
        let frequency = |x: usize, y: usize| PI * (x as f64 / size.x).hypot(y as f64 / size.y);
        let all = (1..counts[0]).flat_map(|x| (1..counts[1]).map(move |y| (x, y)));
        let waves: Vec<_> = all.filter(|&(x, y)| frequency(x, y) <= highest).collect();
        let (gram, projections) = normal_equations(entries, domain, counts, &waves);

        let count = entries.len() as f64;
        let squares: f64 = entries.iter().map(|entry| entry.value.powi(2)).sum();
        let solve = |steps: &[f64]| {
            let length = (STEPS[0] * steps[0]).exp().clamp(LENGTHS[0], LENGTHS[1]);
            let noise = noise * (STEPS[1] * steps[1]).exp() / length.powi(3);
            let prior = |&(x, y): &(usize, usize)| {
                4.0 / size.product()
                    * TAU
                    * length
                    * length
                    * (-(frequency(x, y) * length).powi(2) / 2.0).exp()
            };
            let ridge: Vec<_> = waves.iter().map(|wave| noise / prior(wave)).collect();
            let factor = Factor::new(&projections, &ridge, |rows, panel| {
                for (lanes, column) in panel.iter_mut().zip(gram.as_slice().chunks(waves.len())) {
                    lanes.fill(0.0);
                    lanes[..rows.len()].copy_from_slice(&column[rows.clone()]);
                }
            });
            let [explained, log_determinant] = factor.evidence();
            let misfit = (squares - explained).max(f64::EPSILON * squares) / noise;
            let variance = known_noise.map_or(misfit / count, |known| known / noise);
            let shrinkage = log_determinant - ridge.iter().map(|ridge| ridge.ln()).sum::<f64>();
            (
                misfit / variance + count * (variance * noise).ln() + shrinkage,
                factor,
                Tuned { length, noise, variance },
            )
        };
        let steps = if noise > QUIET { minimise(2, 1.0, |steps| solve(steps).0) } else { vec![0.0; 2] };
        let (_, factor, tuned) = solve(&steps);
        let mut amplitudes = DMatrix::zeros(counts[0], counts[1]);
        waves.iter().zip(factor.solution()).for_each(|(&wave, amplitude)| amplitudes[wave] = amplitude);
        let domain = Bounds { min: domain.min / tuned.length, max: domain.max / tuned.length };
        let readings = domain.grown(-MARGIN / tuned.length);
        Some((Self { domain, readings, amplitudes }, tuned))
    }

    /// The waves' mean over the rectangle that the readings cover, which fades to the tiles' `mean` outside it.
    pub(super) fn improve(&self, place: Vec2, mean: f64) -> f64 {
        let outside = (self.readings.clamp(place) - place).norm() / REACH;
        if outside >= 1.0 {
            return mean;
        }
        let angles = PI * self.domain.fractions(place);
        let (columns, rows) = self.amplitudes.shape();
        let sines = |angle, count| harmonics(&[angle], count, |sin, _| sin);
        let own = sines(angles.x, columns).dot(&(&self.amplitudes * sines(angles.y, rows)));
        own + outside * (mean - own)
    }
}
