//! The exact Gaussian process over a few hundred sites.

use peakflock_gp::{
    numerics::factor::{Factor, LANES, Lanes},
    vectorised,
};

use super::kernel::{Covariance, Point};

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
    mean_variance: f64,
    pub(super) sites: Vec<Datum>,
    pub(super) factor: Factor,
}

impl Datum {
    #[inline(always)]
    fn place(&self) -> [f64; 4] {
        [self.point.x, self.point.y, self.point.z, self.spread]
    }
}

impl<'a> System<'a> {
    pub(super) fn new(covariance: &'a Covariance, sites: Vec<Datum>) -> Self {
        let (values, noises): (Vec<_>, Vec<_>) =
            sites.iter().map(|site| (site.value, site.noise + covariance.jitter)).unzip();
        let mean_variance = MEAN_VARIANCE * (covariance.at(0.0) + covariance.noise);
        let factor = Factor::new(
            &values,
            &noises,
            #[inline(always)]
            |rows, panel| {
                fill(
                    covariance,
                    mean_variance,
                    &sites,
                    sites[rows.clone()].iter().map(Datum::place),
                    rows.start,
                    panel,
                )
            },
        );
        Self { covariance, mean_variance, sites, factor }
    }

    pub(super) fn predict(&self, points: &[Point]) -> Vec<Prediction> {
        let prior = self.covariance.at(0.0) + self.mean_variance;
        if points.len() < LANES / 4 {
            return self
                .one_by_one(points)
                .map(|[mean, explained]| (mean, (prior - explained).max(0.0)))
                .collect();
        }
        let mut panel = vec![[0.0; LANES]; self.sites.len()];
        let beliefs = |points: &[Point]| {
            let places = points.iter().map(|point| [point.x, point.y, point.z, 0.0]);
            let [mean, explained] = self.factor.whiten(
                &mut panel,
                #[inline(always)]
                |panel| fill(self.covariance, self.mean_variance, &self.sites, places, usize::MAX, panel),
            );
            (0..points.len()).map(move |lane| (mean[lane], (prior - explained[lane]).max(0.0)))
        };
        points.chunks(LANES).flat_map(beliefs).collect()
    }

    /// With the sites in the lanes, where there are too few points to fill them.
    fn one_by_one(&self, points: &[Point]) -> impl Iterator<Item = [f64; 2]> {
        let chunks: Vec<_> = self
            .sites
            .chunks(LANES)
            .map(|sites| (by_axis(sites.iter().map(Datum::place)), sites.len()))
            .collect();
        let mut vector = vec![[0.0; LANES]; chunks.len()];
        points.iter().map(move |point| {
            vectorised(
                #[inline(always)]
                || {
                    for ((axes, count), lanes) in chunks.iter().zip(&mut vector) {
                        *lanes = [self.mean_variance; LANES];
                        self.covariance.add([point.x, point.y, point.z, 0.0], axes, 0..*count, lanes);
                    }
                },
            );
            self.factor.whiten_one(vector.as_flattened_mut())
        })
    }
}

#[inline(always)]
fn by_axis(places: impl Iterator<Item = [f64; 4]>) -> [Lanes; 4] {
    let mut axes = [[0.0; LANES]; 4];
    for (lane, place) in places.enumerate() {
        (0..4).for_each(|axis| axes[axis][lane] = place[axis]);
    }
    axes
}

/// Fills each entry of the panel with the covariances between one site and the places. If the places are the
/// sites from the `first` on, those above the diagonal are not needed.
#[inline(always)]
fn fill(
    covariance: &Covariance,
    mean_variance: f64,
    sites: &[Datum],
    places: impl ExactSizeIterator<Item = [f64; 4]>,
    first: usize,
    panel: &mut [Lanes],
) {
    let count = places.len();
    let axes = by_axis(places);
    for (index, (site, lanes)) in sites.iter().zip(panel).enumerate() {
        *lanes = [mean_variance; LANES];
        covariance.add(site.place(), &axes, index.saturating_sub(first)..count, lanes);
    }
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
