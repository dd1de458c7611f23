//! The covariance that an agent learns: a sum of Gaussians, each twice as wide as the last, that fades with time.
//! Their variances can make it as rough as a terrain or as smooth as a bump.

/// The L of each exp(−d² / 2L²), in sides of the region.
pub(crate) const LENGTHS: [f64; 9] = [0.0025, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64];

/// One number for each of several things that are worked out side by side.
pub(crate) type Lanes = [f32; LANES];
pub(crate) const LANES: usize = 16;

/// In single precision, for values of order 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kernel {
    pub(crate) variances: [f32; LENGTHS.len()],
    /// Over t ticks, one place's correlation with itself falls to 1 / (1 + `flicker` t + `squared_drift` t²).
    pub(crate) flicker: f32,
    pub(crate) squared_drift: f32,
    /// About how far the field stays alike.
    pub(crate) length: f32,
}

impl Kernel {
    /// Noise that outweighs rounding, as a share of the field's variance.
    pub(crate) const JITTER: f32 = 2e-5;

    #[inline(always)]
    pub(crate) fn variance(&self) -> f32 {
        self.variances.iter().sum()
    }

    /// How far a place has changed in `ticks`: 1 when half of its correlation is gone.
    #[inline(always)]
    pub(crate) fn change(&self, ticks: f32) -> f32 {
        (self.flicker + self.squared_drift * ticks) * ticks
    }

    /// The variance by which the mean of readings in a box with each squared diagonal differs from the field at their
    /// middle. It is taken as that of two readings on either side, as far out as evenly spread ones are.
    #[inline(always)]
    pub(crate) fn blur<const N: usize>(&self, squared_diagonals: [f32; N]) -> [f32; N] {
        let near = self.in_space(squared_diagonals.map(|squared| squared / 12.0));
        let far = self.in_space(squared_diagonals.map(|squared| squared / 3.0));
        std::array::from_fn(|lane| (1.5 * self.variance() - 2.0 * near[lane] + 0.5 * far[lane]).max(0.0))
    }

    /// The covariances at one moment, for squared distances in sides of the region.
    #[inline(always)]
    pub(crate) fn in_space<const N: usize>(&self, squared: [f32; N]) -> [f32; N] {
        let mut covariances = [self.variance(); N];
        each_loss(
            squared,
            #[inline(always)]
            |level, losses| {
                for lane in 0..N {
                    covariances[lane] = losses[lane].mul_add(-self.variances[level], covariances[lane]);
                }
            },
        );
        covariances
    }
}

/// Visits one less the correlations at each of [`LENGTHS`]. Halving a length squares the correlation twice, so a
/// short series for a very long length gives them all, with no exponential and with their low digits kept.
#[inline(always)]
pub(crate) fn each_loss<const N: usize>(squared: [f32; N], mut visit: impl FnMut(usize, &[f32; N])) {
    const FIRST: f32 = 4.0 * LENGTHS[LENGTHS.len() - 1] as f32;
    let mut losses = squared;
    for loss in &mut losses {
        let exponent = *loss * (0.5 / (FIRST * FIRST));
        let exponent = if exponent < 1.5 { exponent } else { 1.5 };
        *loss = exponent * (1.0 - exponent * (0.5 - exponent * (1.0 / 6.0)));
    }
    for level in (0..=LENGTHS.len()).rev() {
        for loss in &mut losses {
            let once = *loss * (2.0 - *loss);
            *loss = once * (2.0 - once);
        }
        if level < LENGTHS.len() {
            visit(level, &losses);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_are_those_of_gaussians() {
        for distance in (0..300).map(|step| 1e-4 * 1.05_f64.powi(step)) {
            each_loss([distance.powi(2) as f32], |level, [loss]| {
                let exact = -(-0.5 * (distance / LENGTHS[level]).powi(2)).exp_m1();
                assert!((f64::from(*loss) / exact - 1.0).abs() < 2e-4, "{distance} {level}");
            });
        }
    }
}
