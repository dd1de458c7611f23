//! The covariance between two places and times, in units of the field's variance.

use nalgebra::{Matrix2, Vector3};
use peakflock_gp::numerics::exponential::decay;
use serde::Serialize;

/// A place and a time.
pub(super) type Point = Vector3<f64>;

/// How smooth the field is: the Matérn family at ν = 1/2, 3/2, 5/2 and ∞.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Smoothness {
    Exponential,
    #[serde(rename = "matern-3/2")]
    Matern32,
    #[serde(rename = "matern-5/2")]
    Matern52,
    Gaussian,
}

impl Smoothness {
    pub(super) const ALL: [Self; 4] = [Self::Exponential, Self::Matern32, Self::Matern52, Self::Gaussian];

    /// The correlation at a squared distance, measured in length scales.
    #[inline(always)]
    pub(super) fn correlation(self, squared: f64) -> f64 {
        match self {
            Self::Exponential => decay(squared.sqrt()),
            Self::Matern32 => {
                let r = (3.0 * squared).sqrt();
                (1.0 + r) * decay(r)
            }
            Self::Matern52 => {
                let r = (5.0 * squared).sqrt();
                (1.0 + r + squared * (5.0 / 3.0)) * decay(r)
            }
            Self::Gaussian => decay(0.5 * squared),
        }
    }

    /// The variance of the error made by putting the mean of readings at their centroid, as if they were two, each
    /// `radius` from it.
    pub(super) fn pooling_error(self, radius: f64) -> f64 {
        let squared = radius * radius;
        (1.5 - 2.0 * self.correlation(squared) + 0.5 * self.correlation(4.0 * squared)).max(0.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    pub(super) shape: Smoothness,
    pub(super) length: f64,
    /// The variance of one reading's noise.
    pub(super) noise: f64,
    /// The logarithm of the stretch along the axes, and along the diagonals.
    pub(super) stretch: [f64; 2],
    /// One over the time scale; zero for a field that does not change.
    pub(super) pace: f64,
    /// The variance of a sensor's own slow wander. If it is above zero, the pace is the wander's and not the field's.
    pub(super) wander: f64,
}

impl Kernel {
    /// The same in every direction and at all times.
    pub(super) fn plain(shape: Smoothness, length: f64, noise: f64) -> Self {
        Self { shape, length, noise, stretch: [0.0; 2], pace: 0.0, wander: 0.0 }
    }

    /// Carries points to where distances are in length scales.
    pub(super) fn metric(&self) -> impl Fn(&Point) -> Point + Sync + use<> {
        let [a, b] = self.stretch;
        let size = a.hypot(b).max(f64::MIN_POSITIVE);
        let plane = (Matrix2::identity() * size.cosh() + Matrix2::new(a, b, b, -a) * (size.sinh() / size))
            / self.length;
        let pace = self.pace;
        move |point| (plane * point.xy()).push(pace * point.z)
    }
}
