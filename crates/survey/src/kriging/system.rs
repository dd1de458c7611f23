//! The exact Gaussian process over a few hundred sites: a Cholesky factor, built and applied 32 rows at a time.

use pulp::{Arch, Simd, WithSimd};

use super::kernel::{Kernel, Point, Shape};

/// The rows that are worked on side by side.
const LANES: usize = 32;
/// The prior variance of the unknown constant mean, which makes this ordinary kriging.
const MEAN_VARIANCE: f64 = 4.0;
/// Keeps the factor real when the readings are free of noise.
const JITTER: f64 = 1e-11;

type Lanes = [f64; LANES];

/// A reading, or the mean of several.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) point: Point,
    pub(super) value: f64,
    pub(super) noise: f64,
}

/// A mean and a variance.
pub(super) type Belief = (f64, f64);

pub(super) struct System<'a> {
    kernel: Kernel,
    sites: &'a [Site],
    /// The factor L row after row, with each diagonal entry inverted.
    lower: Vec<f64>,
    /// L⁻¹ times the values.
    whitened: Vec<f64>,
}

impl<'a> System<'a> {
    pub(super) fn new(kernel: Kernel, sites: &'a [Site]) -> Self {
        let count = sites.len();
        let mut system = Self {
            kernel,
            sites,
            lower: Vec::with_capacity(count * (count + 1) / 2),
            whitened: Vec::with_capacity(count),
        };
        Arch::new().dispatch(Factorise(&mut system));
        system
    }

    /// yᵀK⁻¹y and ln det K.
    pub(super) fn evidence(&self) -> [f64; 2] {
        let inverse_diagonal = (0..self.sites.len()).map(|row| self.row(row)[row]);
        [
            self.whitened.iter().map(|value| value * value).sum(),
            -2.0 * inverse_diagonal.map(f64::ln).sum::<f64>(),
        ]
    }

    pub(super) fn predict(&self, points: &[Point]) -> Vec<Belief> {
        let mut panel = vec![[0.0; LANES]; self.sites.len()];
        let mut beliefs = Vec::with_capacity(points.len());
        for points in points.chunks(LANES) {
            let [mean, explained] =
                Arch::new().dispatch(Solve { system: self, points: Some(points), panel: &mut panel });
            beliefs.extend(
                (0..points.len()).map(|lane| (mean[lane], (1.0 + MEAN_VARIANCE - explained[lane]).max(0.0))),
            );
        }
        beliefs
    }

    /// The belief at each point as it would be without the site that is paired with it.
    pub(super) fn predict_without(&self, points: &[Point], left_out: &[usize]) -> Vec<Belief> {
        let mut beliefs = Vec::with_capacity(points.len());
        for (points, left_out) in points.chunks(LANES).zip(left_out.chunks(LANES)) {
            let [mut panel, mut units] = [(); 2].map(|()| vec![[0.0; LANES]; self.sites.len()]);
            left_out.iter().enumerate().for_each(|(lane, &site)| units[site][lane] = 1.0);
            let [mean, explained] =
                Arch::new().dispatch(Solve { system: self, points: Some(points), panel: &mut panel });
            let [surprise, precision] =
                Arch::new().dispatch(Solve { system: self, points: None, panel: &mut units });
            beliefs.extend((0..points.len()).map(|lane| {
                let weight: f64 = panel.iter().zip(&units).map(|(a, b)| a[lane] * b[lane]).sum();
                let variance =
                    (1.0 + MEAN_VARIANCE - explained[lane]).max(0.0) + weight * weight / precision[lane];
                (mean[lane] - weight * surprise[lane] / precision[lane], variance)
            }));
        }
        beliefs
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.lower[row * (row + 1) / 2..][..=row]
    }

    /// Fills each entry of the panel with the covariances between one site and the points.
    #[inline(always)]
    fn covariances(&self, points: impl Iterator<Item = Point>, panel: &mut [Lanes]) {
        let mut axes = [[0.0; LANES]; 3];
        for (lane, point) in points.enumerate() {
            (0..3).for_each(|axis| axes[axis][lane] = point[axis]);
        }
        let (sites, Kernel { shape, wander, .. }) = (self.sites, self.kernel);
        // Each arm is compiled for its own shape.
        match shape {
            _ if wander > 0.0 => fill(Shape::Matern32, Some(wander), sites, &axes, panel),
            Shape::Exponential => fill(Shape::Exponential, None, sites, &axes, panel),
            Shape::Matern32 => fill(Shape::Matern32, None, sites, &axes, panel),
            Shape::Matern52 => fill(Shape::Matern52, None, sites, &axes, panel),
            Shape::Gaussian => fill(Shape::Gaussian, None, sites, &axes, panel),
        }
    }
}

#[inline(always)]
fn fill(
    shape: Shape,
    wander: Option<f64>,
    sites: &[Site],
    [xs, ys, times]: &[Lanes; 3],
    panel: &mut [Lanes],
) {
    for (site, lanes) in sites.iter().zip(panel) {
        let [x, y, time] = site.point.into();
        for lane in 0..LANES {
            let (apart, later) =
                ((xs[lane] - x).powi(2) + (ys[lane] - y).powi(2), (times[lane] - time).powi(2));
            lanes[lane] = MEAN_VARIANCE
                + match wander {
                    Some(wander) => shape.correlation(apart) + wander * Shape::Matern32.correlation(later),
                    None => shape.correlation(apart + later),
                };
        }
    }
}

/// `lanes` minus the weighted sum of `earlier`.
#[inline(always)]
fn eliminate<S: Simd>(simd: S, mut lanes: Lanes, earlier: &[Lanes], weights: &[f64]) -> Lanes {
    let (sums, _) = S::as_mut_simd_f64s(&mut lanes);
    for (other, &weight) in earlier.iter().zip(weights) {
        let weight = simd.splat_f64s(-weight);
        for (sum, &term) in sums.iter_mut().zip(S::as_simd_f64s(other).0) {
            *sum = simd.mul_add_e_f64s(weight, term, *sum);
        }
    }
    lanes
}

/// Forward substitution through the first rows of the factor. Gives the panel's products with the whitened values and
/// with itself.
#[inline(always)]
fn substitute<S: Simd>(simd: S, system: &System, panel: &mut [Lanes]) -> [Lanes; 2] {
    let [mut mean, mut explained] = [[0.0; LANES]; 2];
    for site in 0..panel.len() {
        let (row, value) = (system.row(site), system.whitened[site]);
        let mut lanes = eliminate(simd, panel[site], &panel[..site], row);
        for lane in 0..LANES {
            lanes[lane] *= row[site];
            mean[lane] += lanes[lane] * value;
            explained[lane] += lanes[lane] * lanes[lane];
        }
        panel[site] = lanes;
    }
    [mean, explained]
}

struct Factorise<'a, 'b>(&'a mut System<'b>);

impl WithSimd for Factorise<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let system = self.0;
        let mut panel = vec![[0.0; LANES]; system.sites.len()];
        for (chunk, sites) in system.sites.chunks(LANES).enumerate() {
            let start = chunk * LANES;
            system.covariances(sites.iter().map(|site| site.point), &mut panel[..start + sites.len()]);
            let [mut mean, _] = substitute(simd, system, &mut panel[..start]);
            for (own, site) in sites.iter().enumerate() {
                let (index, row_start) = (start + own, system.lower.len());
                system.lower.extend(panel[..index].iter().map(|lanes| lanes[own]));
                let mut lanes = eliminate(simd, panel[index], &panel[..index], &system.lower[row_start..]);
                let inverse = (lanes[own].max(0.0) + site.noise + JITTER).sqrt().recip();
                let value = (site.value - mean[own]) * inverse;
                for lane in 0..LANES {
                    // The lanes of earlier sites lie above the diagonal.
                    lanes[lane] = if lane > own { lanes[lane] * inverse } else { 0.0 };
                    mean[lane] += lanes[lane] * value;
                }
                panel[index] = lanes;
                system.lower.push(inverse);
                system.whitened.push(value);
            }
        }
    }
}

/// Multiplies a panel by L⁻¹: the covariances of `points`, or without them the panel as it is.
struct Solve<'a, 'b> {
    system: &'a System<'b>,
    points: Option<&'a [Point]>,
    panel: &'a mut [Lanes],
}

impl WithSimd for Solve<'_, '_> {
    type Output = [Lanes; 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        if let Some(points) = self.points {
            self.system.covariances(points.iter().copied(), self.panel);
        }
        substitute(simd, self.system, self.panel)
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    fn textbook(shape: Shape, sites: &[Site], point: Point) -> Belief {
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
        let site = |index| Site {
            point: place(index),
            value: (index as f64).cos(),
            noise: 0.01 * (1 + index % 3) as f64,
        };
        let sites: Vec<_> = (0..75).map(site).collect();
        let (points, left_out): (Vec<_>, Vec<_>) =
            (0..40).map(|index| (place(index).add_scalar(0.1), index)).unzip();
        for shape in Shape::ALL {
            let system = System::new(Kernel::plain(shape, 1.0, 0.0), &sites);
            let (with, without) = (system.predict(&points), system.predict_without(&points, &left_out));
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
