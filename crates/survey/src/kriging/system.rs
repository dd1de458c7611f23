//! The exact Gaussian process over a few hundred sites.

use peakflock_gp::numerics::factor::{Factor, LANES, Lanes};

use super::kernel::{Kernel, Point, Smoothness};

/// The prior variance of the unknown constant mean, which makes this ordinary kriging.
const MEAN_VARIANCE: f64 = 4.0;

/// A reading, or the mean of several.
#[derive(Clone, Copy)]
pub(super) struct Datum {
    pub(super) point: Point,
    pub(super) value: f64,
    pub(super) noise: f64,
}

/// A mean and a variance.
pub(super) type Prediction = (f64, f64);

pub(super) struct System<'a> {
    kernel: Kernel,
    sites: &'a [Datum],
    pub(super) factor: Factor,
}

impl<'a> System<'a> {
    pub(super) fn new(kernel: Kernel, sites: &'a [Datum]) -> Self {
        let (values, noises): (Vec<_>, Vec<_>) = sites.iter().map(|site| (site.value, site.noise)).unzip();
        let factor = Factor::new(
            &values,
            &noises,
            #[inline(always)]
            |rows, panel| covariances(&kernel, sites, sites[rows].iter().map(|site| site.point), panel),
        );
        Self { kernel, sites, factor }
    }

    pub(super) fn predict(&self, points: &[Point]) -> Vec<Prediction> {
        let mut panel = vec![[0.0; LANES]; self.sites.len()];
        points.chunks(LANES).flat_map(|points| self.beliefs(points, &mut panel)).collect()
    }

    /// The belief at each point as it would be without the site that is paired with it.
    pub(super) fn predict_without(&self, points: &[Point], left_out: &[usize]) -> Vec<Prediction> {
        let without = |(points, left_out): (&[Point], &[usize])| {
            let [mut panel, mut units] = [(); 2].map(|()| vec![[0.0; LANES]; self.sites.len()]);
            let beliefs = self.beliefs(points, &mut panel);
            let mark = |units: &mut [Lanes]| {
                left_out.iter().enumerate().for_each(|(lane, &site)| units[site][lane] = 1.0)
            };
            let [surprise, precision] = self.factor.whiten(&mut units, mark);
            beliefs.enumerate().map(move |(lane, (mean, variance))| {
                let weight: f64 = panel.iter().zip(&units).map(|(a, b)| a[lane] * b[lane]).sum();
                (
                    mean - weight * surprise[lane] / precision[lane],
                    variance + weight * weight / precision[lane],
                )
            })
        };
        points.chunks(LANES).zip(left_out.chunks(LANES)).flat_map(without).collect()
    }

    /// For at most [`LANES`] points, whose whitened covariances are left in the panel.
    fn beliefs(&self, points: &[Point], panel: &mut [Lanes]) -> impl Iterator<Item = Prediction> + use<> {
        let [mean, explained] = self.factor.whiten(
            panel,
            #[inline(always)]
            |panel| covariances(&self.kernel, self.sites, points.iter().copied(), panel),
        );
        (0..points.len()).map(move |lane| (mean[lane], (1.0 + MEAN_VARIANCE - explained[lane]).max(0.0)))
    }
}

/// Fills each entry of the panel with the covariances between one site and the points.
#[inline(always)]
fn covariances(kernel: &Kernel, sites: &[Datum], points: impl Iterator<Item = Point>, panel: &mut [Lanes]) {
    let mut axes = [[0.0; LANES]; 3];
    for (lane, point) in points.enumerate() {
        (0..3).for_each(|axis| axes[axis][lane] = point[axis]);
    }
    // Each arm is compiled for its own shape.
    match kernel.shape {
        _ if kernel.wander > 0.0 => fill(Smoothness::Matern32, Some(kernel.wander), sites, &axes, panel),
        Smoothness::Exponential => fill(Smoothness::Exponential, None, sites, &axes, panel),
        Smoothness::Matern32 => fill(Smoothness::Matern32, None, sites, &axes, panel),
        Smoothness::Matern52 => fill(Smoothness::Matern52, None, sites, &axes, panel),
        Smoothness::Gaussian => fill(Smoothness::Gaussian, None, sites, &axes, panel),
    }
}

#[inline(always)]
fn fill(
    shape: Smoothness,
    wander: Option<f64>,
    sites: &[Datum],
    [xs, ys, times]: &[Lanes; 3],
    panel: &mut [Lanes],
) {
    for (site, lanes) in sites.iter().zip(panel) {
        let [x, y, time] = site.point.into();
        for lane in 0..LANES {
            let apart = (xs[lane] - x).powi(2) + (ys[lane] - y).powi(2);
            let later = (times[lane] - time).powi(2);
            lanes[lane] = MEAN_VARIANCE
                + match wander {
                    Some(wander) => {
                        shape.correlation(apart) + wander * Smoothness::Matern32.correlation(later)
                    }
                    None => shape.correlation(apart + later),
                };
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    fn textbook(shape: Smoothness, sites: &[Datum], point: Point) -> Prediction {
        let covariance = |a: Point, b: Point| MEAN_VARIANCE + shape.correlation((a - b).norm_squared());
        let entry = |i: usize, j: usize| {
            covariance(sites[i].point, sites[j].point) + f64::from(i == j) * sites[i].noise
        };
        let cross = DVector::from_fn(sites.len(), |i, _| covariance(sites[i].point, point));
        let weights = DMatrix::from_fn(sites.len(), sites.len(), entry).lu().solve(&cross).unwrap();
        let mean = weights.iter().zip(sites).map(|(weight, site)| weight * site.value).sum();
        (mean, covariance(point, point) - weights.dot(&cross))
    }

    #[test]
    fn predictions_match_a_dense_solve_with_and_without_a_site() {
        let place = |index: usize| Point::new(1.7, 2.3, 0.9).map(|rate| 3.0 * (rate * index as f64).sin());
        let site = |index| Datum {
            point: place(index),
            value: (index as f64).cos(),
            noise: 0.01 * (1 + index % 3) as f64,
        };
        let sites: Vec<_> = (0..75).map(site).collect();
        let (points, left_out): (Vec<_>, Vec<_>) =
            (0..40).map(|index| (place(index).add_scalar(0.1), index)).unzip();
        for shape in Smoothness::ALL {
            let system = System::new(Kernel::plain(shape, 1.0, 0.0), &sites);
            let with = system.predict(&points);
            let without = system.predict_without(&points, &left_out);
            for index in [0, 17, 39] {
                let rest = [&sites[..index], &sites[index + 1..]].concat();
                for (got, sites) in [(with[index], &sites), (without[index], &rest)] {
                    let expected = textbook(shape, sites, points[index]);
                    assert!(
                        (got.0 - expected.0).abs() + (got.1 - expected.1).abs() < 1e-7,
                        "{shape:?} {index}"
                    );
                }
            }
        }
    }
}
