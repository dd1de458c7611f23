//! The Kalman filter over the basis weights θ (Eq. 14–17), and the posterior at a point (Eq. 19).

use std::mem::take;

use nalgebra::{Cholesky, DMatrix, DMatrixViewMut, Dyn, VecStorage};
use peakflock_core::{Tick, Vec2};

use crate::{
    Model,
    basis::{Stationary, bell},
    covariance::Covariance,
    numerics::simd::{add_inner_products, add_product, set_product},
    numerics::table::Table,
};

/// Readings with independent noise are taken this many at a time, which keeps the cost linear in them.
const BATCH: usize = 16;
/// The least noise, relative to the field's variance, that leaves two readings at one point solvable.
const NOISE_FLOOR: f64 = 1e-11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub position: Vec2,
    pub value: f64,
    /// The paper's σ²_w.
    pub noise_variance: f64,
}

/// After its first few ticks it allocates nothing.
#[derive(Clone, Debug)]
pub struct Filter {
    pub(crate) model: Model,
    shape: Stationary,
    /// What P would be without readings, as a multiple of C.
    unread_variance: f64,
    /// θ̂, as one row.
    pub(crate) weights: Table,
    pub(crate) covariance: Covariance,
    pub(crate) kriging: Kriging,
    scratch: Scratch,
}

/// What this tick's readings say of the residual. With S = Σᵥ + ΦPΦᵀ and the gain K, Eq. 19 reduces to
/// mean = φᵀθ̂ + ψᵀS⁻¹e and variance = κ + φᵀPφ − 2φᵀKψ − ψᵀS⁻¹ψ, so Σᵥ is never inverted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kriging {
    pub(crate) sites: Vec<Vec2>,
    /// S⁻¹e, for the innovation e.
    pub(crate) pull: Vec<f64>,
    /// Kᵀ.
    pub(crate) gain: Table,
    /// S⁻¹.
    pub(crate) precision: Table,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    /// Φ, and later U = L⁻¹ΦP, where S = LLᵀ.
    basis: Table,
    /// ΦP.
    spread: Table,
    square: Table,
    factor: Vec<f64>,
    /// L⁻¹ and its transpose.
    whitening: [Table; 2],
    innovation: Table,
    whitened: Table,
}

impl Filter {
    pub fn new(model: &Model) -> Self {
        let shape = model.shape();
        let mut covariance = Covariance::zeros(&model.basis.centres);
        covariance.blend(0.0, model.prior_variance, &shape);
        let weights = Table::zeros(1, model.basis.size());
        Self {
            model: model.clone(),
            unread_variance: model.prior_variance,
            shape,
            weights,
            covariance,
            kriging: Kriging::default(),
            scratch: Scratch::default(),
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The prediction of Eq. 17, `ticks` times over: P ← F P Fᵀ + Q. The paper misprints it.
    pub fn advance(&mut self, ticks: Tick) {
        if ticks == 0 {
            return;
        }
        self.kriging.sites.clear();
        let Model { decay, process_variance, .. } = self.model;
        if decay == 1.0 && process_variance == 0.0 {
            return;
        }
        let steps = ticks as f64;
        let exponent = -decay.ln();
        let kept = bell(steps * exponent);
        let accumulated = if decay == 1.0 {
            steps
        } else {
            (-2.0 * steps * exponent).exp_m1() / (-2.0 * exponent).exp_m1()
        };
        self.weights[0].iter_mut().for_each(|weight| *weight *= kept);
        self.unread_variance = kept * kept * self.unread_variance + process_variance * accumulated;
        self.covariance.blend(kept * kept, process_variance * accumulated, &self.shape);
    }

    /// About the variance of φᵀθ far from any reading.
    pub(crate) fn unknown_variance(&self) -> f64 {
        self.unread_variance * self.model.field_variance_per_weight()
    }

    /// Takes in all of this tick's readings at once (Eq. 14–16), since they share one residual.
    pub fn update(&mut self, readings: &[Reading]) {
        if self.model.residual_variance == 0.0 {
            self.update_independent(readings);
        } else if !readings.is_empty() {
            self.correct(readings, true);
            self.keep_kriging(readings);
        }
    }

    /// Takes in readings whose residuals are independent, as those of earlier ticks are. Call it before
    /// [`Filter::update`].
    pub fn update_independent(&mut self, readings: &[Reading]) {
        for batch in readings.chunks(BATCH) {
            self.kriging.sites.clear();
            self.correct(batch, false);
        }
    }

    fn correct(&mut self, readings: &[Reading], share_residual: bool) {
        let count = readings.len();
        let size = self.weights.stride();
        let Scratch { basis, spread, innovation, .. } = &mut self.scratch;
        basis.reset(count, size);
        spread.reset(count, size);
        innovation.reset(1, count);
        for (k, reading) in readings.iter().enumerate() {
            self.model.basis.evaluate(reading.position, &mut basis[k]);
        }
        add_inner_products(innovation.at_mut(0, 0), self.weights.at(0, 0), basis.at(0, 0), [1, size, count]);
        for (predicted, reading) in innovation[0].iter_mut().zip(readings) {
            *predicted = reading.value - self.model.mean - *predicted;
        }
        self.covariance.multiply(basis, count, spread);
        self.whiten(readings, share_residual);

        let Scratch { basis: factors, spread, square, whitening, innovation, whitened, .. } =
            &mut self.scratch;
        whitened.reset(1, count);
        let padded = whitened.stride();
        set_product(whitened.at_mut(0, 0), innovation.at(0, 0), whitening[1].at(0, 0), [1, count, padded]);
        set_product(factors.at_mut(0, 0), whitening[0].at(0, 0), spread.at(0, 0), [count, count, size]);
        add_product(self.weights.at_mut(0, 0), whitened.at(0, 0), factors.at(0, 0), [1, count, size]);
        self.covariance.downdate(factors, count, square);
    }

    /// Builds S (Eq. 15 plus ΦPΦᵀ) and inverts its Cholesky factor.
    fn whiten(&mut self, readings: &[Reading], share_residual: bool) {
        let model = &self.model;
        let count = readings.len();
        let Scratch { basis, spread, square, factor, whitening, .. } = &mut self.scratch;
        square.reset(count, count);
        add_inner_products(
            square.at_mut(0, 0),
            spread.at(0, 0),
            basis.at(0, 0),
            [count, basis.stride(), count],
        );
        let scale = self.unread_variance * model.field_variance_per_weight();
        let floor = (NOISE_FLOOR * (scale + model.residual_variance)).max(f64::MIN_POSITIVE.sqrt());

        factor.clear();
        factor.resize(count * count, 0.0);
        let mut total = DMatrix::from_vec_storage(VecStorage::new(Dyn(count), Dyn(count), take(factor)));
        for (i, reading) in readings.iter().enumerate() {
            total[(i, i)] =
                square[i][i].max(0.0) + model.residual_variance + reading.noise_variance.max(floor);
            for (j, other) in readings[..i].iter().enumerate() {
                let shared =
                    if share_residual { model.residual(reading.position, other.position) } else { 0.0 };
                total[(i, j)] = square[i][j] + shared;
            }
        }
        let lower =
            Cholesky::new_with_substitute(total, floor).expect("the floor is positive").unpack_dirty();

        let [inverse, transposed] = whitening;
        inverse.reset(count, count);
        transposed.reset(count, count);
        let stride = transposed.stride();
        let mut solution = DMatrixViewMut::from_slice(transposed.values_mut(), stride, count);
        solution.fill_diagonal(1.0);
        lower.solve_lower_triangular_unchecked_mut(&mut solution.rows_mut(0, count));
        for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            inverse[i][j] = transposed[j][i];
        }
        *factor = lower.data.into();
    }

    fn keep_kriging(&mut self, readings: &[Reading]) {
        let count = readings.len();
        let size = self.weights.stride();
        let Scratch { basis: factors, whitening: [inverse, transposed], whitened, .. } = &self.scratch;
        let Kriging { sites, pull, gain, precision } = &mut self.kriging;
        sites.clear();
        sites.extend(readings.iter().map(|reading| reading.position));
        pull.clear();
        pull.extend((0..count).map(|k| dot(&transposed[k], &whitened[0])));
        gain.reset(count, size);
        set_product(gain.at_mut(0, 0), transposed.at(0, 0), factors.at(0, 0), [count, count, size]);
        precision.reset(count, count);
        set_product(
            precision.at_mut(0, 0),
            transposed.at(0, 0),
            inverse.at(0, 0),
            [count, count, inverse.stride()],
        );
    }

    /// The mean and variance of the noise-free field at `point` (Eq. 19).
    pub fn predict(&self, point: Vec2) -> (f64, f64) {
        let [mut basis, mut spread] = [(); 2].map(|()| Table::zeros(1, self.model.basis.size()));
        self.model.basis.evaluate(point, &mut basis[0]);
        self.covariance.multiply(&basis, 1, &mut spread);
        let mut mean = dot(&basis[0], &self.weights[0]);
        let mut variance = self.model.residual_variance + dot(&basis[0], &spread[0]);
        let Kriging { sites, pull, gain, precision } = &self.kriging;
        let cross: Vec<f64> = sites.iter().map(|&site| self.model.residual(site, point)).collect();
        for (k, shared) in cross.iter().enumerate().filter(|(_, shared)| **shared != 0.0) {
            mean += shared * pull[k];
            variance -= shared * (2.0 * dot(&basis[0], &gain[k]) + dot(&cross, &precision[k]));
        }
        (self.model.mean + mean, variance.max(0.0))
    }

    /// Whether the state is finite and the covariance is symmetric with no negative variance.
    pub fn is_sound(&self) -> bool {
        let tolerance = 1e-9 * self.unread_variance.max(self.model.prior_variance);
        self.weights[0].iter().all(|weight| weight.is_finite()) && self.covariance.is_sound(tolerance)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
