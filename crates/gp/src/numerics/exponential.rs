//! An exponential that a compiler can vectorise.

/// exp(−x) for x ≥ 0, without branches or calls, so that loops over it are vectorised. It stops falling at e⁻⁶⁰, which
/// keeps products clear of subnormal numbers.
#[inline(always)]
pub fn decay(x: f64) -> f64 {
    // Adding 1.5 × 2⁵² rounds to an integer and leaves it in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let x = if x < 60.0 { x } else { 60.0 };
    let rounded = ROUNDER - x * std::f64::consts::LOG2_E;
    let rest = -x - (rounded - ROUNDER) * std::f64::consts::LN_2;
    let mut series = 1.0 / 479_001_600.0;
    for factorial in
        [39_916_800.0, 3_628_800.0, 362_880.0, 40_320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
    {
        series = f64::mul_add(series, rest, 1.0 / factorial);
    }
    series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn decay_is_the_exponential() {
        for x in (0..6000).map(|step| f64::from(step) / 100.0) {
            assert!((super::decay(x) / (-x).exp() - 1.0).abs() < 1e-14, "{x}");
        }
    }
}
