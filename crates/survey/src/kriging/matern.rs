//! The Matérn correlation at any smoothness, from a table, with no root, exponential or Bessel function.
//!
//! Matérn's kernel is a mixture of Gaussian ones: k(s) = E exp(−s / 2t) at a squared distance s, where t has a gamma
//! distribution of shape ν and mean one. The trapezoid rule takes t at each power of two. A mixture of Gaussians is
//! positive definite whatever its weights, so the rule's error changes the kernel a little and cannot break it.

use std::sync::LazyLock;

use peakflock_gp::vectorised;

/// The table covers squared distances from 2^LEAST to 2^GREATEST.
const LEAST: i32 = -40;
const GREATEST: i32 = 10;
const OCTAVES: usize = (GREATEST - LEAST) as usize;
/// The leading bits of a mantissa that pick a cubic piece. With 32 pieces to an octave, they are right to 10⁻⁸.
const BITS: u32 = 5;
const PIECES: usize = 1 << BITS;
/// A power of two, so that a mask keeps an index in bounds.
const SLOTS: usize = (OCTAVES * PIECES).next_power_of_two();
const DROPPED: u32 = f64::MANTISSA_DIGITS - 1 - BITS;

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The squared distance at which a piece starts.
fn knot(piece: usize) -> f64 {
    f64::from_bits(power_of_two(LEAST).to_bits() + ((piece as u64) << DROPPED))
}

#[inline(always)]
fn slot(squared: f64) -> usize {
    (squared.to_bits() >> DROPPED) as usize % SLOTS
}

/// exp(−s / 2) at the knots of each octave from 2^−OCTAVES up.
static BELLS: LazyLock<Vec<[f64; PIECES]>> = LazyLock::new(|| {
    let octave = |octave: i32| {
        let squared = |piece: usize| power_of_two(octave) * (1.0 + piece as f64 / PIECES as f64);
        std::array::from_fn(|piece| if octave < 7 { (-squared(piece) / 2.0).exp() } else { 0.0 })
    };
    (-(OCTAVES as i32)..=OCTAVES as i32).map(octave).collect()
});

/// A polynomial in the squared distance, lowest power first.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Cubic([f64; 4]);

impl Cubic {
    #[inline(always)]
    pub(super) fn at(&self, squared: f64) -> f64 {
        let [a, b, c, d] = self.0;
        squared.mul_add(squared.mul_add(squared.mul_add(d, c), b), a)
    }
}

pub(super) struct Matern {
    pieces: Box<[Cubic; SLOTS]>,
}

impl Matern {
    /// For a `smoothness` ν from 0.1 to 4. Distances are scaled by √(2ν), so the kernel tends to exp(−s / 2).
    pub(super) fn new(smoothness: f64, variance: f64) -> Self {
        let scales = || (LEAST..GREATEST).map(power_of_two);
        let mut weights: Vec<_> = scales().map(|t| (smoothness * (t.ln() - t)).max(-200.0).exp()).collect();
        // The narrowest bell stands for all those that are narrower still.
        weights[0] /= 1.0 - (-smoothness).exp2();
        let total = weights.iter().sum::<f64>() / variance;
        let mut values = vec![[0.0; PIECES]; OCTAVES + 1];
        let mut slopes = values.clone();
        let bells = &*BELLS;
        vectorised(
            #[inline(always)]
            || {
                for (octave, (values, slopes)) in values.iter_mut().zip(&mut slopes).enumerate() {
                    let first = octave.saturating_sub(6);
                    for (index, (weight, t)) in weights.iter().zip(scales()).enumerate().skip(first) {
                        let weight = weight / total;
                        let slope = -weight / (2.0 * t);
                        for (piece, bell) in bells[OCTAVES + octave - index].iter().enumerate() {
                            values[piece] += weight * bell;
                            slopes[piece] += slope * bell;
                        }
                    }
                }
            },
        );
        let [values, slopes] = [&values, &slopes].map(|table| table.as_flattened());
        // Hermite's cubic through the values and the slopes at both ends.
        let piece = |at: usize| {
            let start = knot(at);
            let across = (knot(at + 1) - start).recip();
            let chord = (values[at + 1] - values[at]) * across;
            let bend = (slopes[at] + slopes[at + 1] - 2.0 * chord) * across;
            let square = (chord - slopes[at]) * across - bend;
            let cube = bend * across;
            // Expanded about zero, so that a look-up need not find the knot.
            [
                values[at] - start * (slopes[at] - start * (square - start * cube)),
                slopes[at] - start * (2.0 * square - 3.0 * start * cube),
                square - 3.0 * start * cube,
                cube,
            ]
        };
        let mut pieces = Box::new([Cubic::default(); SLOTS]);
        (0..OCTAVES * PIECES).for_each(|at| pieces[slot(knot(at))] = Cubic(piece(at)));
        Self { pieces }
    }

    /// Brings a squared distance into the table. Adding to every distance only changes the mixture's weights.
    #[inline(always)]
    pub(super) fn bounded(squared: f64) -> f64 {
        const MOST: f64 = 0.999 * power_of_two(GREATEST);
        let shifted = squared.abs() + power_of_two(LEAST);
        if shifted < MOST { shifted } else { MOST }
    }

    /// The covariance around a squared distance in length scales, which must be [`Matern::bounded`].
    #[inline(always)]
    pub(super) fn piece(&self, squared: f64) -> Cubic {
        self.pieces[slot(squared)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_matches_the_closed_forms() {
        type Polynomial = fn(f64) -> f64;
        let forms: [(f64, Polynomial); 3] =
            [(0.5, |_| 1.0), (1.5, |r| 1.0 + r), (2.5, |r| 1.0 + r + r * r / 3.0)];
        for (smoothness, polynomial) in forms {
            let matern = Matern::new(smoothness, 3.0);
            for distance in (-70..40).map(|step| (f64::from(step) / 10.0).exp()) {
                let r = (2.0 * smoothness).sqrt() * distance;
                let variogram = 3.0 * (1.0 - polynomial(r) * (-r).exp());
                let [near, far] = [0.0, distance * distance].map(Matern::bounded);
                let found = matern.piece(near).at(near) - matern.piece(far).at(far);
                assert!(
                    (found / variogram - 1.0).abs() < 2e-3,
                    "{smoothness} at {distance}: {found} {variogram}"
                );
            }
        }
    }
}
