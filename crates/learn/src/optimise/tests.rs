//! Each local optimiser alone, on a loss whose optimum is known in closed form.

use peakflock_core::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::{
    Interval, Problem, Scale,
    objective::{Evaluations, FAILED, Objective, Point, Solution},
    scaling::Scaling,
};

const OPTIMUM: [f64; 4] = [0.3, 0.62, 0.45, 0.8];

/// Sums of neighbouring offsets from the optimum, so that no coordinate can be solved alone.
fn coupled(x: &[f64]) -> [f64; 4] {
    let offset = |k: usize| x[k % 4] - OPTIMUM[k % 4];
    [0, 1, 2, 3].map(|k| offset(k) + 0.7 * offset(k + 1))
}

/// Its condition number is over 10,000.
fn valley(x: &[f64]) -> f64 {
    coupled(x).iter().zip([1.0, 20.0, 400.0, 1e4]).map(|(z, weight)| weight * z * z).sum()
}

/// Runs `search` from the middle of the cube, and gives where it ends. It may spend `allowance`.
fn end_of(
    mut loss: impl FnMut(&[f64]) -> f64,
    scales: &[Scale],
    allowance: u64,
    search: impl FnOnce(Solution, &mut Objective) -> Option<Point>,
) -> Point {
    let side = |&scale: &Scale| Interval(0.0, if scale == Scale::Integer { 20.0 } else { 1.0 });
    let problem = Problem {
        minimise: true,
        response_scales: scales.to_vec(),
        ..Problem::with_budget(vec![Interval::UNIT], scales.iter().map(side).collect(), allowance)
    };
    let mut objective = Objective {
        award: &mut |_: &[f64], x: &[f64]| loss(x),
        scaling: &Scaling::new(&problem),
        random: stream(1, "test", &[]),
        allowance,
        log: &mut Evaluations::default(),
        error: None,
    };
    let point = Point::repeat(scales.len(), 0.5);
    let start = Solution { loss: objective.one(&point).unwrap(), point };
    search(start, &mut objective).expect("it ends within its allowance")
}

fn by_quasi_newton(start: Solution, objective: &mut Objective) -> Option<Point> {
    let points = [start.point.clone(), start.point.scale(0.0)];
    let profile = Profile::sense(&points, &objective.batch(&points)?, objective)?;
    let mut descent = QuasiNewton::new(start, None);
    while descent.step(&profile, FAILED, objective)? == Status::Running {}
    Some(descent.here.point)
}

fn by_trust_region(start: Solution, objective: &mut Objective) -> Option<Point> {
    let mut region = TrustRegion::new(start, None, 0.25);
    while !region.step(objective)? {}
    Some(region.here.point)
}

fn miss(end: &Point, optimum: &[f64]) -> f64 {
    gap(end, &Point::from_column_slice(optimum))
}

const LINEAR: [Scale; 4] = [Scale::Linear; 4];

#[test]
fn quasi_newton_steps_solve_a_narrow_valley() {
    let end = end_of(valley, &LINEAR, 200, by_quasi_newton);
    assert!(miss(&end, &OPTIMUM) < 1e-5, "{end}");
}

#[test]
fn quasi_newton_steps_find_an_integer_and_the_best_real_beside_it() {
    let loss = |x: &[f64]| (x[0] - 14.3).powi(2) + 300.0 * (x[1] - x[0] / 40.0).powi(2);
    let end = end_of(loss, &[Scale::Integer, Scale::Linear], 120, by_quasi_newton);
    assert!(miss(&end, &[14.0 / 20.0, 14.0 / 40.0]) < 1e-4, "{end}");
}

#[test]
fn both_descents_stop_on_a_bound_that_holds_the_optimum() {
    let loss = |x: &[f64]| (x[0] - 1.5).powi(2) + (x[1] - 0.3 * x[0]).powi(2);
    for descent in [by_quasi_newton, by_trust_region] {
        let end = end_of(loss, &LINEAR[..2], 60, descent);
        assert!(miss(&end, &[1.0, 0.3]) < 1e-2, "{end}");
    }
}

#[test]
fn a_trust_region_steps_over_ripples_that_hold_quasi_newton_steps() {
    let bowl = |x: &[f64]| coupled(x).iter().map(|z| z * z + 2e-5 * (1.0 - (4e4 * z).cos())).sum();
    let wide = miss(&end_of(bowl, &LINEAR, 150, by_trust_region), &OPTIMUM);
    let narrow = miss(&end_of(bowl, &LINEAR, 2000, by_quasi_newton), &OPTIMUM);
    assert!(wide < 0.02 && narrow > 0.1, "{wide} and {narrow}");
}

#[test]
fn cma_solves_kinks_beside_responses_that_fail() {
    let kinked =
        |x: &[f64]| if x[0] < OPTIMUM[0] { f64::NAN } else { coupled(x).iter().map(|z| z.abs()).sum() };
    let end = end_of(kinked, &LINEAR, 2000, |start, objective| {
        let mut cma = Cma::new(start.point, None, 0.2, 1e-5);
        while !cma.step(objective)? {}
        Some(cma.leader?.point)
    });
    assert!(miss(&end, &OPTIMUM) < 1e-3, "{end}");
}

#[test]
fn a_response_surface_places_the_optimum_more_finely_than_one_evaluation_could() {
    let mut random = stream(2, "noise", &[]);
    let bowl = |x: &[f64]| x.iter().zip(OPTIMUM).map(|(x, best)| 10.0 * (x - best).powi(2)).sum::<f64>();
    let noisy = |x: &[f64]| bowl(x) + 0.1 * random.sample::<f64, _>(StandardNormal);
    let end = end_of(noisy, &LINEAR, 1000, |start, objective| {
        let mut region = ResponseSurface::new(start, 0.1);
        let alone = Outside { hessians: Vec::new(), pool: &|own, _| own.optimum.clone(), scale: 2.0 };
        while region.step(&alone, objective) == Some(false) {}
        Some(region.answer().point.clone())
    });
    assert!(bowl(end.as_slice()) < 0.01, "{end}");
}

#[test]
fn a_bounded_step_ends_where_projected_gradient_descent_does() {
    for seed in 0..20 {
        let random = &mut stream(seed, "test", &[]);
        let turn = rotation(5, random);
        let hessian =
            &turn * Matrix::from_partial_diagonal(5, 5, &[1.0, 2.0, 4.0, 8.0, 16.0]) * turn.transpose();
        let point = inside(gaussian(5, random));
        let gradient = 4.0 * gaussian(5, random);
        let slow =
            (0..2000).fold(point.clone(), |x, _| inside(&x - (&gradient + &hessian * (&x - &point)) / 16.0));
        assert!(gap(&(&point + bounded_step(&point, &gradient, &hessian).unwrap()), &slow) < 1e-9);
    }
}
