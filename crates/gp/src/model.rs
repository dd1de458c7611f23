//! A fully specified spatio-temporal Gaussian process (Eq. 9–13).

use peakflock_core::{Bounds, Vec2};

use crate::{
    Basis, ModelSettings,
    basis::{Stationary, bell},
};

/// z(s, t) = mean + φ(s)ᵀθ(t) + ς(s, t), where θ(t+1) = decay · θ(t) + N(0, process_variance · C).
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub basis: Basis,
    pub mean: f64,
    /// θ starts as N(0, prior_variance · C).
    pub prior_variance: f64,
    pub decay: f64,
    pub process_variance: f64,
    /// The terms of C. The paper's C is the identity, which is [`Scale::INDEPENDENT`] alone.
    pub scales: Vec<Scale>,
    /// The residual ς is white in time, with κ(s, s′) = residual_variance · exp(−|s − s′|² / residual_width²).
    pub residual_variance: f64,
    pub residual_width: f64,
}

/// One term, `weight · exp(−|νᵢ − νⱼ|² / 2 reach²)`, of the covariance between basis weights. Such terms give
/// a field features broader than its basis functions, so one basis serves every length scale above its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub weight: f64,
    pub reach: f64,
}

impl Scale {
    pub const INDEPENDENT: Self = Self { weight: 1.0, reach: 0.0 };
}

impl Model {
    /// A static field of mean 0 and variance 1 over `bounds`, with no residual.
    pub fn over(bounds: Bounds) -> Self {
        let basis = ModelSettings::default().basis_over(bounds);
        Self {
            basis,
            mean: 0.0,
            prior_variance: basis.field_variance(0.0).recip(),
            decay: 1.0,
            process_variance: 0.0,
            scales: vec![Scale::INDEPENDENT],
            residual_variance: 0.0,
            residual_width: basis.width / 2.0,
        }
    }

    /// κ of Eq. 12.
    pub(crate) fn residual(&self, a: Vec2, b: Vec2) -> f64 {
        self.residual_variance * bell(((a - b) / self.residual_width).norm_squared())
    }

    /// The matrix C.
    pub(crate) fn shape(&self) -> Stationary {
        Stationary::new(&self.basis.centres, |squared| {
            let correlation =
                |reach: f64| if squared == 0.0 { 1.0 } else { bell(squared / (2.0 * reach * reach)) };
            self.scales.iter().map(|scale| scale.weight * correlation(scale.reach)).sum()
        })
    }

    /// The variance of φᵀθ, away from the edges, for θ of covariance C.
    pub(crate) fn field_variance_per_weight(&self) -> f64 {
        self.scales.iter().map(|scale| scale.weight * self.basis.field_variance(scale.reach)).sum()
    }

    /// About how much variance the field at one place gains in a tick.
    pub(crate) fn change_variance(&self) -> f64 {
        self.process_variance * self.field_variance_per_weight()
    }
}
