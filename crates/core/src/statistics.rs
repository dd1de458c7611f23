//! Summaries of a list of numbers.

/// Half the width of a normal 95% interval, in standard deviations.
pub const Z_95: f64 = 1.96;

/// The value that `share` of the others are under, between the two nearest. NaN is left out.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let rank = share * values.len().checked_sub(1)? as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).filter(|&above| rank.fract() > 0.0 && above > below);
    Some(above.map_or(below, |above| below + rank.fract() * (above - below)))
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

pub fn mean_and_sd(values: impl ExactSizeIterator<Item = f64> + Clone) -> [f64; 2] {
    // Sums are taken from the first value, so that an offset costs no precision and equal values have no spread.
    let count = values.len() as f64;
    let first = values.clone().next().unwrap_or(0.0);
    let mean = first + values.clone().map(|value| value - first).sum::<f64>() / count;
    [mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_and_skip_missing_values() {
        let values = [4.0, f64::NAN, 1.0, 2.0, 8.0];
        assert_eq!([0.0, 0.5, 1.0].map(|share| quantile(values, share)), [1.0, 3.0, 8.0].map(Some));
        assert_eq!(median([f64::NAN]), None);
    }
}
