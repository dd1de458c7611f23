//! `map` with a `[model]`, against a batch Gaussian process over all the readings.

use nalgebra::{DMatrix, DVector};
use peakflock_core::{Vec2, random::stream};
use rand::RngExt;

use crate::{
    assert_at, folder_with, hill, normal, rows_of, scatter,
    support::{stdout, summary},
    table,
};

struct Model {
    basis: [u32; 2],
    margin: f64,
    basis_width: f64,
    mean: f64,
    prior_variance: f64,
    decay: f64,
    process_variance: f64,
    residual_variance: f64,
    residual_width: f64,
    noise_sd: f64,
}

/// A place, and a number of ticks since the first reading.
type Event = (Vec2, i32);

impl Model {
    fn scenario(&self) -> String {
        let Self { basis, margin, basis_width, mean, prior_variance, decay, process_variance, .. } = self;
        format!(
            "sensor.noise_sd = {}\n[model]\nbasis = {basis:?}\nmargin = {margin}\nbasis_width = {basis_width}\n\
             mean = {mean}\nprior_variance = {prior_variance}\ndecay = {decay}\nprocess_variance = {process_variance}\n\
             residual_variance = {}\nresidual_width = {}\n",
            self.noise_sd, self.residual_variance, self.residual_width
        )
    }

    fn covariance(&self, (a, a_tick): Event, (b, b_tick): Event) -> f64 {
        let along = |index, count: u32| {
            -self.margin + (100.0 + 2.0 * self.margin) * f64::from(index) / f64::from(count - 1)
        };
        let [across, up] = self.basis;
        let centres =
            (0..across * up).map(|index| [along(index % across, across), along(index / across, up)]);
        let shared: f64 =
            centres.map(|at| hill(a, at, self.basis_width) * hill(b, at, self.basis_width)).sum();
        let step = |variance, _| self.decay.powi(2) * variance + self.process_variance;
        let weights = (0..a_tick.min(b_tick)).fold(self.prior_variance, step)
            * self.decay.powi((a_tick - b_tick).abs());
        shared * weights
            + f64::from(a_tick == b_tick) * self.residual_variance * hill(a, b.into(), self.residual_width)
    }
}

#[test]
fn the_posterior_matches_a_batch_process_on_random_models() {
    for seed in 0..6 {
        let random = &mut stream(seed, "exact", &[]);
        let (is_still, is_timed) = (seed == 1, seed != 2);
        let model = Model {
            basis: [random.random_range(3..9), random.random_range(3..9)],
            margin: random.random_range(0.0..8.0),
            basis_width: random.random_range(12.0..30.0),
            mean: normal(random),
            prior_variance: random.random_range(0.1..2.0),
            decay: if is_still { 1.0 } else { random.random_range(0.8..1.0) },
            process_variance: if is_still { 0.0 } else { random.random_range(0.0..0.1) },
            residual_variance: if seed == 3 { 0.0 } else { random.random_range(0.01..0.2) },
            residual_width: random.random_range(3.0..20.0),
            noise_sd: random.random_range(0.03..0.3),
        };
        // Out of order, with ticks that have no reading, and from a first tick that is not zero.
        let tick = |row: i32| if is_timed { (row * 7 % 10).pow(2) / 5 } else { 0 };
        let events: Vec<Event> = scatter(random, 90).into_iter().zip((0..).map(tick)).collect();
        let values = DVector::from_fn(90, |_, _| normal(random));
        let rows =
            events.iter().zip(&values).map(|((at, tick), &value)| [at.x, at.y, f64::from(tick + 40), value]);
        let points = scatter(random, 25);
        let folder = folder_with(&[
            ("log.csv", &table(if is_timed { "x,y,t,value" } else { "x,y,depth,value" }, rows)),
            ("at.csv", &table("x,y", points.iter().map(|at| [at.x, at.y]))),
            ("model.toml", &model.scenario()),
        ]);
        let printed = stdout(folder.path(), "map log.csv --scenario model.toml --at at.csv");
        assert!(printed.starts_with("x,y,mean,variance,low,high,reading_low,reading_high\n"));

        let noisy = |i: usize, j: usize| {
            model.covariance(events[i], events[j]) + f64::from(i == j) * model.noise_sd.powi(2)
        };
        let factor = DMatrix::from_fn(90, 90, noisy).cholesky().unwrap();
        let answers = rows_of(&printed, ["x", "y", "mean", "variance"]);
        assert_eq!(answers.len(), points.len());
        for [x, y, mean, variance] in answers {
            let now = (Vec2::new(x, y), tick(7));
            let cross = DVector::from_fn(90, |row, _| model.covariance(events[row], now));
            let weights = factor.solve(&cross);
            assert!(
                (mean - model.mean - weights.dot(&values.add_scalar(-model.mean))).abs() < 1e-9,
                "seed {seed}"
            );
            assert!(
                (variance - model.covariance(now, now) + weights.dot(&cross)).abs() < 1e-9,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_key_that_is_set_is_kept_and_the_rest_are_learnt() {
    let random = &mut stream(1, "partial", &[]);
    let rows = scatter(random, 600)
        .into_iter()
        .map(|at| [at.x, at.y, 3.0 + hill(at, [30.0, 70.0], 18.0) + 0.05 * normal(random)]);
    let folder = folder_with(&[("log.csv", &table("x,y,value", rows))]);
    let found = summary(folder.path(), "map log.csv --set model.basis_width=9.5");
    assert_eq!((&found["model"]["method"], &found["model"]["basis_width"]), (&"filter".into(), &9.5.into()));
    assert_at(&found["estimate"], [30.0, 70.0], 3.0);
    assert!((0.04..0.065).contains(&found["cross_validation"]["rmse"].as_f64().unwrap()), "{found}");
}
