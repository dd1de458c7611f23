//! The exact Gaussian process over a few hundred sites.

use super::{
    factor::{Factor, LANES, Lanes},
    kernel::{Covariance, Point, Spot},
};

/// The prior variance of the unknown constant mean, in units of a reading's, which makes this ordinary kriging.
const MEAN_VARIANCE: f64 = 4.0;

/// A reading, or the mean of several.
#[derive(Clone, Copy)]
pub(super) struct Datum {
    pub(super) point: Point,
    /// The mean squared distance of the readings from the point.
    pub(super) spread: f64,
    pub(super) value: f64,
    pub(super) noise: f64,
}

/// A mean and a variance.
pub(super) type Prediction = (f64, f64);

pub(super) struct System<'a> {
    covariance: &'a Covariance,
    level: f64,
    mean_variance: f64,
    spots: Vec<Spot>,
    pub(super) factor: Factor,
}

impl<'a> System<'a> {
    /// Of a whole survey, whose mean is unknown.
    pub(super) fn new(covariance: &'a Covariance, sites: Vec<Datum>) -> Self {
        Self::about(covariance, sites, 0.0, covariance.at(0.0) + covariance.noise)
    }

    /// Of a part of a survey that has this `level`. The part's own mean is free as far as its places are alike, by the
    /// covariance `shared`. Where they share nothing, a mean of its own would show the part's outline.
    pub(super) fn about(covariance: &'a Covariance, sites: Vec<Datum>, level: f64, shared: f64) -> Self {
        let spots: Vec<_> = sites.iter().map(|site| site.point.push(site.spread).into()).collect();
        let values: Vec<_> = sites.iter().map(|site| site.value - level).collect();
        let noises: Vec<_> = sites.iter().map(|site| site.noise + covariance.jitter).collect();
        let mean_variance = MEAN_VARIANCE * shared;
        let factor = Factor::new(
            &values,
            &noises,
            #[inline(always)]
            |rows, panel| {
                let below_diagonal = |column: usize| column.saturating_sub(rows.start)..rows.len();
                let others = by_axis(spots[rows.clone()].iter().copied());
                panel.fill(Lanes([mean_variance; LANES]));
                covariance.add(&spots[..rows.end], &others, below_diagonal, panel);
            },
        );
        Self { covariance, level, mean_variance, spots, factor }
    }

    pub(super) fn predict(&self, points: &[Point]) -> Vec<Prediction> {
        let prior = self.covariance.at(0.0) + self.mean_variance;
        let mut panel = Vec::new();
        let mut predictions = Vec::with_capacity(points.len());
        for points in points.chunks(LANES) {
            let others = by_axis(points.iter().map(|point| point.push(0.0).into()));
            let [mean, explained] = self.factor.whiten(
                &mut panel,
                #[inline(always)]
                |panel| {
                    panel.fill(Lanes([self.mean_variance; LANES]));
                    self.covariance.add(&self.spots, &others, |_| 0..points.len(), panel);
                },
            );
            predictions.extend(
                (0..points.len()).map(|lane| (self.level + mean[lane], (prior - explained[lane]).max(0.0))),
            );
        }
        predictions
    }

    pub(super) fn points(&self) -> impl Iterator<Item = Point> {
        self.spots.iter().map(|&[x, y, z, _]| Point::new(x, y, z))
    }
}

#[inline(always)]
fn by_axis(spots: impl Iterator<Item = Spot>) -> [Lanes; 4] {
    let mut axes = [Lanes::default(); 4];
    for (lane, spot) in spots.enumerate() {
        (0..4).for_each(|axis| axes[axis][lane] = spot[axis]);
    }
    axes
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector, Rotation2};

    use super::{
        super::kernel::{Kernel, Layer},
        *,
    };

    /// A layer's covariance from its definition, with the library's exponential and a rotation.
    fn textbook(layer: Layer, apart: Point) -> f64 {
        let [a, b] = layer.stretch;
        let turned = Rotation2::new(-b.atan2(a) / 2.0) * apart.xy() / layer.length;
        let stretch = a.hypot(b).exp();
        let distance = Point::new(turned.x * stretch, turned.y / stretch, apart.z * layer.pace).norm();
        if layer.smoothness.is_infinite() {
            return layer.variance * (-distance * distance / 2.0).exp();
        }
        let r = (2.0 * layer.smoothness).sqrt() * distance;
        layer.variance * (if layer.smoothness == 0.5 { 1.0 } else { 1.0 + r }) * (-r).exp()
    }

    #[test]
    fn predictions_match_a_dense_solve() {
        let place = |index: usize| Point::new(1.7, 2.3, 0.9).map(|rate| 3.0 * (rate * index as f64).sin());
        let values = DVector::from_fn(75, |index, _| (index as f64).cos());
        let noise = |index: usize| 0.01 * (1 + index % 3) as f64;
        let fine = Layer { variance: 0.3, length: 0.4, smoothness: 0.5, stretch: [-0.2, 0.5], pace: 1.5 };
        for (smoothness, fine) in [(0.5, None), (1.5, Some(fine)), (f64::INFINITY, None)] {
            let broad = Layer { variance: 1.0, length: 1.3, smoothness, stretch: [0.3, 0.1], pace: 0.4 };
            let kernel = Kernel { broad, fine, noise: 0.0 };
            let metric = kernel.metric();
            let site =
                |at| Datum { point: metric(&place(at)), spread: 0.0, value: values[at], noise: noise(at) };
            let points: Vec<_> = (0..40).map(|index| place(index).add_scalar(0.1)).collect();
            let covariance = kernel.covariance();
            let system = System::new(&covariance, (0..75).map(site).collect());
            let carried: Vec<_> = points.iter().map(&metric).collect();
            let found = [system.predict(&carried[..37]), system.predict(&carried[37..])].concat();

            let between = |a: Point, b: Point| {
                MEAN_VARIANCE * kernel.variance()
                    + kernel.layers().map(|layer| textbook(layer, a - b)).sum::<f64>()
            };
            let entry = |i: usize, j: usize| between(place(i), place(j)) + f64::from(i == j) * noise(i);
            let solver = DMatrix::from_fn(75, 75, entry).lu();
            for (&point, (mean, variance)) in points.iter().zip(found) {
                let cross = DVector::from_fn(75, |index, _| between(place(index), point));
                let weights = solver.solve(&cross).unwrap();
                assert!((mean - weights.dot(&values)).abs() < 1e-4, "{smoothness}");
                assert!((variance - between(point, point) + weights.dot(&cross)).abs() < 1e-4);
            }
        }
    }
}
