//! The normal distribution, in operations that vectorise.

use peakflock_core::Sites;
use peakflock_gp::numerics::exponential::decay;

/// The chance of more than |z| (Abramowitz and Stegun, 26.2.17).
#[inline(always)]
pub(crate) fn tail(z: f64) -> f64 {
    let density = 0.398_942_280_401_432_7 * decay(0.5 * z * z);
    let t = (1.0 + 0.231_641_9 * z.abs()).recip();
    let series =
        0.319_381_53 + t * (-0.356_563_782 + t * (1.781_477_937 + t * (-1.821_255_978 + t * 1.330_274_429)));
    density * t * series
}

/// The chance that a normal number with this mean and standard deviation is positive.
pub(crate) fn chance_positive(mean: f64, sd: f64) -> f64 {
    let tail = if sd > 0.0 { tail(mean / sd) } else { 0.0 };
    if mean > 0.0 { 1.0 - tail } else { tail }
}

/// The chance that the field is over `level` at a site.
pub(crate) fn chance_above(sites: &Sites, site: usize, level: f64) -> f64 {
    let margin = sites.median[site] - level;
    chance_positive(margin, if margin > 0.0 { sites.below[site] } else { sites.above[site] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_matches_its_integral() {
        for mean in [-6.0, -2.5, -0.3, 0.0, 1.0] {
            let density =
                |x: f64| (-0.125 * (x - mean) * (x - mean)).exp() / (8.0 * std::f64::consts::PI).sqrt();
            let integral: f64 = (0..200_000).map(|step| density((f64::from(step) + 0.5) * 1e-4) * 1e-4).sum();
            assert!((chance_positive(mean, 2.0) - integral).abs() < 1e-6);
        }
    }
}
