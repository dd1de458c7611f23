//! The sensors' lag and offsets, from the places where their tracks cross.
//!
//! A sensor with a first-order lag reads y = f − lag · dy/dt + offset. Where two readings are of one place, f
//! cancels, and what is left is linear in the unknowns.

/// Sweeps over the crossings. The estimates settle in about five.
const SWEEPS: usize = 8;
/// The degrees of freedom of the Student's t that the crossings are weighted by, a usual choice for robust fits.
const TAIL: f64 = 4.0;
/// A lag is believed from this many standard errors, since undoing one that is not there adds noise.
const SIGNIFICANT: f64 = 3.0;

/// Two readings of about one place. Each difference is the first reading's less the second's.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub sensors: [usize; 2],
    pub difference: f64,
    /// The difference in how fast the readings were rising.
    pub rise: f64,
    /// The same, judged from other readings before and after. Noise is in both `difference` and `rise`, and would
    /// bias a plain regression, so this is its instrument.
    pub trend: f64,
    /// What the variance of `difference` would be for sensors without lag or offset. It must be positive.
    pub variance: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calibration {
    /// In the unit of time that `rise` has.
    pub lag: f64,
    /// By sensor. They sum to zero, since crossings cannot show what all have in common.
    pub offsets: Vec<f64>,
    /// The variance of that common part, judged from how far the sensors differ.
    pub common_variance: f64,
    /// The variance that is left in the crossings, over what they were said to have.
    pub misfit: f64,
}

impl Calibration {
    /// The lag is `stated_lag` unless the crossings clearly show another.
    pub fn fit(sensors: usize, crossings: &[Crossing], stated_lag: f64) -> Self {
        let (free, error) = Self::settle(sensors, crossings, stated_lag, true);
        let is_shown = free.lag >= 0.0 && (free.lag - stated_lag).abs() > SIGNIFICANT * error;
        if is_shown { free } else { Self::settle(sensors, crossings, stated_lag, false).0 }
    }

    /// The best offsets, and with `is_free` the best lag and its standard error.
    fn settle(sensors: usize, crossings: &[Crossing], lag: f64, is_free: bool) -> (Self, f64) {
        let mut fitted = Self { lag, offsets: vec![0.0; sensors], ..Self::default() };
        let mut error = f64::INFINITY;
        let mut weights = vec![0.0; crossings.len()];
        let mut scale = 1.0;
        // The variance of one sensor's offset, which starts at the most that it could be.
        let mut spread =
            crossings.iter().map(|one| one.difference.powi(2)).sum::<f64>() / crossings.len() as f64;
        for _ in 0..if spread > 0.0 { SWEEPS } else { 0 } {
            let misfit = |one: &Crossing| fitted.residual(one).powi(2) / one.variance;
            let tail = |one: &Crossing| (TAIL + 1.0) / (TAIL + misfit(one) / scale);
            let misfits = crossings.iter().map(|one| tail(one) * misfit(one)).sum::<f64>();
            weights.iter_mut().zip(crossings).for_each(|(weight, one)| *weight = tail(one) / one.variance);
            fitted.misfit = misfits / crossings.len() as f64;
            scale = fitted.misfit.max(1.0);
            weights.iter_mut().for_each(|weight| *weight /= scale);
            spread = fitted.improve_offsets(crossings, &weights, spread);
            if is_free {
                error = fitted.improve_lag(crossings, &weights);
            }
        }
        fitted.common_variance = if spread > 0.0 { spread / sensors as f64 } else { 0.0 };
        (fitted, error)
    }

    /// A reading with the lag and the offset undone.
    pub fn correct(&self, sensor: usize, value: f64, rise: f64) -> f64 {
        value + self.lag * rise - self.offsets.get(sensor).unwrap_or(&0.0)
    }

    fn residual(&self, crossing: &Crossing) -> f64 {
        let [first, second] = crossing.sensors.map(|sensor| self.offsets[sensor]);
        crossing.difference + self.lag * crossing.rise - (first - second)
    }

    /// One Jacobi step of ridge regression. Returns the spread of the offsets by MacKay's rule, which falls to
    /// zero when the crossings show none.
    fn improve_offsets(&mut self, crossings: &[Crossing], weights: &[f64], spread: f64) -> f64 {
        let mut precisions = vec![0.0; self.offsets.len()];
        let mut pulls = vec![0.0; self.offsets.len()];
        for (crossing, weight) in
            crossings.iter().zip(weights).filter(|(one, _)| one.sensors[0] != one.sensors[1])
        {
            for (sensor, sign) in crossing.sensors.into_iter().zip([1.0, -1.0]) {
                // Both sensors move at once, so each takes up half of the residual.
                precisions[sensor] += weight;
                pulls[sensor] += weight * (self.offsets[sensor] + 0.5 * sign * self.residual(crossing));
            }
        }
        let mut known = 0.0;
        for ((offset, precision), pull) in self.offsets.iter_mut().zip(precisions).zip(pulls) {
            let gain = spread / (1.0 + spread * precision);
            *offset = gain * pull;
            known += gain * precision;
        }
        let mean = self.offsets.iter().sum::<f64>() / self.offsets.len() as f64;
        self.offsets.iter_mut().for_each(|offset| *offset -= mean);
        let squares = self.offsets.iter().map(|offset| offset * offset).sum::<f64>();
        if known > 0.0 { squares / (known * (1.0 - 1.0 / self.offsets.len() as f64)) } else { 0.0 }
    }

    /// Returns the standard error: by the weights, or by the scatter that is left if that is more.
    fn improve_lag(&mut self, crossings: &[Crossing], weights: &[f64]) -> f64 {
        let mut slope = 0.0;
        let mut pull = 0.0;
        let mut scatter = 0.0;
        let mut expected_scatter = 0.0;
        for (crossing, weight) in crossings.iter().zip(weights) {
            let term = weight * crossing.trend * self.residual(crossing);
            slope += weight * crossing.trend * crossing.rise;
            pull += term;
            scatter += term * term;
            expected_scatter += weight * crossing.trend.powi(2);
        }
        if slope <= 0.0 {
            return f64::INFINITY;
        }
        self.lag -= pull / slope;
        scatter.max(expected_scatter).sqrt() / slope
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::random::stream;
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn lag_and_offsets_are_found_among_wild_crossings_and_not_invented() {
        for (lag, offsets) in [(3.0, [0.3, -0.1, -0.2, 0.0]), (0.0, [0.0; 4])] {
            let mut random = stream(1, "crossings", &[]);
            let crossing = |index: usize| {
                let [rise, noise, earlier, other] =
                    [(); 4].map(|()| 0.1 * random.sample::<f64, _>(StandardNormal));
                let sensors = [index % 4, index / 4 % 4];
                let wild = if index.is_multiple_of(37) { 50.0 } else { 0.0 };
                Crossing {
                    sensors,
                    difference: offsets[sensors[0]] - offsets[sensors[1]] - lag * rise + 0.5 * noise + wild,
                    rise: rise + 0.5 * (noise - earlier),
                    trend: rise + 0.3 * other,
                    variance: 0.0025,
                }
            };
            let fitted = Calibration::fit(4, &(0..4000).map(crossing).collect::<Vec<_>>(), 0.0);
            assert!((fitted.lag - lag).abs() <= 0.1 * lag, "{fitted:?}");
            assert!(fitted.offsets.iter().zip(offsets).all(|(a, b)| (a - b).abs() < 0.03), "{fitted:?}");
        }
    }
}
