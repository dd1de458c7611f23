//! A search by ranks alone, for kinks, steps and cliffs: CMA-ES with active covariance updates. Constants and
//! equations follow Hansen, "The CMA Evolution Strategy: A Tutorial".

use serde::{Deserialize, Serialize};

use super::{Matrix, eigen, gaussian, inside, is_finite, quantile};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cma {
    pub(crate) leader: Option<Solution>,
    /// C, with its trace kept equal to its size.
    pub(crate) covariance: Matrix,
    pub(crate) sigma: f64,
    /// How far the first generation's median lay above its best.
    pub(crate) relief: f64,
    pub(crate) generations: i32,
    pub(crate) mean: Point,
    sigma_path: Point,
    covariance_path: Point,
    final_sigma: f64,
    idle_generations: usize,
    /// How often the record has been met exactly, which means that the best plateau nearby was found again.
    pub(crate) ties: usize,
}

impl Cma {
    pub(crate) fn new(mean: Point, covariance: Option<Matrix>, sigma: f64, final_sigma: f64) -> Self {
        let covariance = covariance.unwrap_or_else(|| Matrix::identity(mean.len(), mean.len()));
        let path = mean.scale(0.0);
        Self {
            mean,
            covariance,
            sigma,
            final_sigma,
            sigma_path: path.clone(),
            covariance_path: path,
            ..Self::default()
        }
    }

    /// Runs one generation, and says whether it was the last.
    pub(crate) fn step(&mut self, objective: &mut Objective) -> Option<bool> {
        let dimensions = self.mean.len();
        let population = 4 + 2 * (1.5 * (dimensions as f64).ln()) as usize;
        let Some(shape) = eigen(self.covariance.clone()) else { return Some(true) };
        let radii = shape.eigenvalues.map(|variance| variance.max(NEGLIGIBLE).sqrt());
        let colour = &shape.eigenvectors * Matrix::from_diagonal(&radii);
        let whiten = &shape.eigenvectors * Matrix::from_diagonal(&radii.map(f64::recip));
        let whiten = whiten * shape.eigenvectors.transpose();
        let draw = |_| self.sigma * &colour * gaussian(dimensions, &mut objective.random);
        // Mirrored pairs (Brockhoff et al., 2010) tell the way downhill with less luck.
        let steps: Vec<Point> =
            (0..population).step_by(2).map(draw).flat_map(|step| [-&step, step]).collect();
        let points: Vec<Point> = steps.iter().map(|step| inside(&self.mean + step)).collect();
        let losses = objective.batch(&points)?;
        self.generations += 1;
        self.idle_generations += 1;
        if let Some(best) = Solution::best(&points, &losses) {
            if self.relief == 0.0 {
                self.relief =
                    quantile(losses.iter().copied().filter(|&loss| loss < FAILED), 0.5)? - best.loss;
            }
            self.ties += usize::from(self.leader.as_ref().is_some_and(|leader| best.loss == leader.loss));
            if self.leader.as_ref().is_none_or(|leader| best.loss < leader.loss) {
                self.leader = Some(best);
                self.idle_generations = 0;
                self.ties = 0;
            }
        }
        let mut order: Vec<usize> = (0..population).collect();
        order.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        let best = losses[order[0]];
        let middle = losses[order[population / 2]];
        if best == FAILED {
            self.sigma *= 0.5;
        } else if best == middle {
            // On a plateau the ranks say nothing, and the edge is further out.
            self.sigma *= PLATEAU_GROWTH;
        } else {
            self.adapt(&order.iter().map(|&index| &steps[index] / self.sigma).collect::<Vec<_>>(), &whiten);
        }
        self.sigma = self.sigma.min(0.5);
        let patience = 10 + 30 * dimensions / population;
        Some(self.sigma < self.final_sigma || self.idle_generations + TIE_GENERATIONS * self.ties > patience)
    }

    /// Learns from one generation's steps, best first.
    fn adapt(&mut self, steps: &[Point], whiten: &Matrix) {
        let n = self.mean.len() as f64;
        let raw: Vec<f64> =
            (1..=steps.len()).map(|rank| ((steps.len() as f64 + 1.0) / 2.0 / rank as f64).ln()).collect();
        let (gains, penalties) = raw.split_at(steps.len() / 2);
        let sum = |weights: &[f64]| weights.iter().sum::<f64>().abs();
        let mass = sum(gains).powi(2) / gains.iter().map(|weight| weight * weight).sum::<f64>();
        let sigma_rate = (mass + 2.0) / (n + mass + 5.0);
        let damping = 1.0 + sigma_rate + 2.0 * (((mass - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0);
        let path_rate = (4.0 + mass / n) / (n + 4.0 + 2.0 * mass / n);
        let rank_one = 2.0 / ((n + 1.3).powi(2) + mass);
        let rank_mu = (2.0 * (mass - 1.75 + 1.0 / mass) / ((n + 2.0).powi(2) + mass)).min(0.9 - rank_one);
        let penalty = (1.0 + rank_one / rank_mu).min((1.0 - rank_one - rank_mu) / (n * rank_mu)).min(2.0);

        let shift: Point = gains.iter().zip(steps).map(|(weight, step)| weight / sum(gains) * step).sum();
        // The mean may lie a little outside, so that most particles land on a bound that holds the optimum.
        let overhang =
            self.covariance.diagonal().map(|variance| OVERHANG * self.sigma * variance.max(0.0).sqrt());
        self.mean = (&self.mean + self.sigma * &shift)
            .zip_map(&overhang, |x, overhang| x.clamp(-overhang, 1.0 + overhang));
        let blend = |rate: f64| (rate * (2.0 - rate) * mass).sqrt();
        self.sigma_path.axpy(blend(sigma_rate), &(whiten * &shift), 1.0 - sigma_rate);
        let stride = self.sigma_path.norm() / (n.sqrt() * (1.0 - 0.25 / n + 1.0 / (21.0 * n * n)));
        let steady = f64::from(stride < 1.4 + 2.0 / (n + 1.0));
        self.covariance_path.axpy(steady * blend(path_rate), &shift, 1.0 - path_rate);

        let mut covariance = &self.covariance * (1.0 - rank_one - rank_mu * (1.0 - penalty));
        covariance.ger(rank_one, &self.covariance_path, &self.covariance_path, 1.0);
        for (&weight, step) in raw.iter().zip(steps) {
            let scale = if weight > 0.0 {
                sum(gains).recip()
            } else {
                penalty / sum(penalties) * n / (whiten * step).norm_squared()
            };
            covariance.ger(rank_mu * weight * scale, step, step, 1.0);
        }
        let size = covariance.trace() / n;
        if is_finite(&covariance) && size > 0.0 {
            self.covariance = covariance / size;
            self.covariance_path /= size.sqrt();
            self.sigma *= size.sqrt() * (sigma_rate / damping * (stride - 1.0)).min(1.0).exp();
        }
    }
}
