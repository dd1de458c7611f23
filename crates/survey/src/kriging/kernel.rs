//! The covariance between two places and times: a broad layer, often a fine one, and noise.

use std::ops::Range;

use nalgebra::{Matrix2, Vector3};
use peakflock_gp::numerics::exponential::decay;

use super::{
    factor::{LANES, Lanes},
    matern::{Cubic, Matern},
};

/// A place and a time.
pub(super) type Point = Vector3<f64>;

/// A point's three coordinates and a spread: the mean squared distance from it of the readings that it stands for.
pub(super) type Spot = [f64; 4];

/// Outweighs the error of a table, which is under 10⁻⁸ an entry, in a matrix of a few hundred rows.
const TABLE_JITTER: f64 = 2e-7;

/// One part of the field, with its own scale and direction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    /// In units of the broad layer's variance.
    pub(super) variance: f64,
    pub(super) length: f64,
    /// Matérn's ν, which is infinite for a Gaussian kernel.
    pub(super) smoothness: f64,
    /// The logarithm of the stretch along the axes, and along the diagonals.
    pub(super) stretch: [f64; 2],
    /// One over the time scale; zero for a layer that does not change.
    pub(super) pace: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    pub(super) broad: Layer,
    pub(super) fine: Option<Layer>,
    /// The variance of one reading's noise, in units of the broad layer's.
    pub(super) noise: f64,
}

impl Layer {
    /// Carries places to where distances are in length scales.
    fn plane(&self) -> Matrix2<f64> {
        let [a, b] = self.stretch;
        let size = a.hypot(b).max(f64::MIN_POSITIVE);
        (Matrix2::identity() * size.cosh() + Matrix2::new(a, b, b, -a) * (size.sinh() / size)) / self.length
    }

    /// Whether this is no part of the field but a sensor's slow wander, the same at every place.
    pub(super) fn is_wander(&self) -> bool {
        self.length.is_infinite()
    }
}

impl Kernel {
    /// One layer, the same in every direction and at all times.
    pub(super) fn plain(smoothness: f64, length: f64, noise: f64) -> Self {
        let broad = Layer { variance: 1.0, length, smoothness, stretch: [0.0; 2], pace: 0.0 };
        Self { broad, fine: None, noise }
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = Layer> + use<> {
        [self.broad].into_iter().chain(self.fine)
    }

    /// Of all the layers together.
    pub(super) fn variance(&self) -> f64 {
        self.layers().map(|layer| layer.variance).sum()
    }

    /// The pace of the layer that changes fastest.
    pub(super) fn pace(&self) -> f64 {
        self.layers().map(|layer| layer.pace).fold(0.0, f64::max)
    }

    /// Carries points to where distances are in the broad layer's length scales, as [`Covariance`] takes them.
    pub(super) fn metric(&self) -> impl Fn(&Point) -> Point + Sync + use<> {
        let plane = self.broad.plane();
        let pace = self.metric_pace();
        move |point| (plane * point.xy()).push(pace * point.z)
    }

    fn metric_pace(&self) -> f64 {
        if self.broad.pace > 0.0 { self.broad.pace } else { self.pace() }
    }

    pub(super) fn covariance(&self) -> Covariance {
        let [a, b] = self.broad.stretch;
        let back = Layer { length: self.broad.length.recip(), stretch: [-a, -b], ..self.broad }.plane();
        let term = |layer: Layer| {
            let plane = layer.plane() * back;
            let form = plane.transpose() * plane;
            let later = if layer.pace > 0.0 { (layer.pace / self.metric_pace()).powi(2) } else { 0.0 };
            Term {
                form: [form.m11, 2.0 * form.m12, form.m22, later, form.trace() / 2.0],
                variance: layer.variance,
                table: layer.smoothness.is_finite().then(|| Matern::new(layer.smoothness, layer.variance)),
            }
        };
        // The smoother a layer, the nearer to singular its matrices are.
        let tabled = self.layers().filter(|layer| layer.smoothness.is_finite());
        let jitter =
            tabled.map(|layer| TABLE_JITTER * layer.variance * (layer.smoothness - 1.0).clamp(0.0, 1.0));
        Covariance { terms: self.layers().map(term).collect(), noise: self.noise, jitter: jitter.sum() }
    }
}

/// A kernel made ready to be evaluated, between points that its metric has carried.
pub(super) struct Covariance {
    terms: Vec<Term>,
    pub(super) noise: f64,
    /// What every site needs on top of its noise.
    pub(super) jitter: f64,
}

struct Term {
    /// What dx², dx dy, dy², dt² and a pool's spread each add to the squared distance.
    form: [f64; 5],
    variance: f64,
    /// `None` for a Gaussian kernel, whose matrices are too near singular for a table's rounding.
    table: Option<Matern>,
}

impl Term {
    /// Two pools are as far apart as their readings are on average, which keeps any mixture of Gaussian kernels
    /// positive definite.
    #[inline(always)]
    fn squared_distances(&self, site: Spot, others: &[Lanes; 4]) -> Lanes {
        let [xx, xy, yy, later, spread] = self.form;
        let mut squares = Lanes::default();
        for (lane, squared) in squares.iter_mut().enumerate() {
            let dx = others[0][lane] - site[0];
            let dy = others[1][lane] - site[1];
            let dt = others[2][lane] - site[2];
            let rest = (later * dt).mul_add(dt, spread * (others[3][lane] + site[3]));
            *squared = Matern::bounded(dx.mul_add(xx.mul_add(dx, xy * dy), (yy * dy).mul_add(dy, rest)));
        }
        squares
    }

    #[inline(always)]
    fn bell(&self, squared: f64) -> f64 {
        self.variance * decay(0.5 * squared)
    }
}

impl Covariance {
    /// Adds to each column of a panel the covariances between one of the `sites` and the `others`, in the lanes that are
    /// `wanted` of that column. Other lanes get any finite number.
    #[inline(always)]
    pub(super) fn add(
        &self,
        sites: &[Spot],
        others: &[Lanes; 4],
        wanted: impl Fn(usize) -> Range<usize>,
        panel: &mut [Lanes],
    ) {
        // Only the look-up is scalar. Batches keep it from waiting on the vectors before it, and them on it.
        const BATCH: usize = 4;
        let mut squares = [Lanes::default(); BATCH];
        let mut cubics = [[Cubic::default(); LANES]; BATCH];
        for term in &self.terms {
            for (batch, (sites, panel)) in sites.chunks(BATCH).zip(panel.chunks_mut(BATCH)).enumerate() {
                for (squares, site) in squares.iter_mut().zip(sites) {
                    *squares = term.squared_distances(*site, others);
                }
                let Some(table) = &term.table else {
                    for (sums, squares) in panel.iter_mut().zip(&squares) {
                        for lane in 0..LANES {
                            sums[lane] += term.bell(squares[lane]);
                        }
                    }
                    continue;
                };
                for column in 0..sites.len() {
                    let lanes = wanted(batch * BATCH + column);
                    for (cubic, &squared) in
                        cubics[column][lanes.clone()].iter_mut().zip(&squares[column][lanes])
                    {
                        *cubic = table.piece(squared);
                    }
                }
                for ((sums, squares), cubics) in panel.iter_mut().zip(&squares).zip(&cubics) {
                    let mut total = *sums;
                    for lane in 0..LANES {
                        total[lane] += cubics[lane].at(squares[lane]);
                    }
                    *sums = total;
                }
            }
        }
    }

    pub(super) fn is_gaussian(&self) -> bool {
        self.terms[0].table.is_none()
    }

    /// The covariance at a squared distance, in a typical direction.
    #[inline(always)]
    pub(super) fn at(&self, squared: f64) -> f64 {
        let mut sum = 0.0;
        for term in &self.terms {
            let squared = Matern::bounded(squared * term.form[4]);
            sum += if let Some(table) = &term.table {
                table.piece(squared).at(squared)
            } else {
                term.bell(squared)
            };
        }
        sum
    }

    /// The variance of the error made by putting the mean of readings at their centroid, as if they were two on either
    /// side of it.
    #[inline(always)]
    pub(super) fn pooling_error(&self, spread: f64) -> f64 {
        (1.5 * self.at(0.0) - 2.0 * self.at(spread) + 0.5 * self.at(4.0 * spread)).max(0.0)
    }
}
