//! Predicts readings as if they, and those around them, had not been taken.

use peakflock_core::{Vec2, Z_95, quantile};
use rayon::prelude::*;

use super::{
    kernel::Point,
    likelihood::sample_runs,
    process::{EXACT_SITES, Process, Scaled},
    tree::Entry,
    warp::Warp,
};
use crate::validation::HeldOut;

/// Scales are compared on about this many runs of this many neighbours.
const COMPARED_RUNS: [usize; 2] = [64, 8];
/// A disc's radius over its place's distance from the readings. With 1, the two ends of a cut lane stand in for the
/// lanes on either side, and a field that is rougher across lanes than along them goes unnoticed. With 3 or 4, intervals
/// among scattered readings grow for nothing.
const REACH: f64 = 2.0;

/// A reading to predict without those within `radius` of it, in length scales.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    row: usize,
    radius: f64,
    weight: f64,
}

/// Leaves out one place at a time: one reading from each pool, or from a sample of the pools.
pub(super) fn at_readings(process: &Process) -> Vec<Trial> {
    let tree = &process.tree;
    let entries: Vec<_> = match tree.entries.len() {
        ..=EXACT_SITES => tree.entries.clone(),
        _ => tree
            .leaves()
            .map(|leaf| tree.entries[leaf.entries().start.midpoint(leaf.entries().end)])
            .collect(),
    };
    let runs = sample_runs(&entries, COMPARED_RUNS[1], COMPARED_RUNS[0], |entry| entry.value);
    let trial = |weight| move |entry: &Entry| Trial { row: entry.reading as usize, radius: 0.0, weight };
    runs.into_iter().flat_map(|(run, weight)| run.iter().map(trial(weight))).collect()
}

/// For each place of a map, holds out its nearest reading and a disc around that, in step with how far the place is
/// from the readings. The errors are then those of the map, between tracks as well as along them. This matching of
/// distances follows Milà, Mateu, Pebesma and Meyer (2022).
pub(super) fn like_places(process: &Process, places: &[Vec2]) -> Vec<Trial> {
    let metric = process.kernel.metric();
    let trial = |place: &Vec2| {
        let (entry, radius) = process.tree.nearest(&metric(&place.push(0.0)));
        Trial { row: entry.reading as usize, radius: REACH * radius, weight: 1.0 }
    };
    places.par_iter().with_min_len(64).map(trial).collect()
}

/// `readings` have their values in their own units. A trial that leaves out every reading is `None`.
pub(super) fn run(
    trials: &[Trial],
    process: &Process,
    warp: &Warp,
    readings: Scaled,
) -> Vec<Option<HeldOut>> {
    let metric = process.kernel.metric();
    let check = |&Trial { row, radius, weight }: &Trial| {
        let point: Point = metric(&readings.points[row]);
        // The margin is for rounding, since a polished tree's points were scaled twice.
        let local = process.predict_without(point, Some(radius + 1e-12 * point.norm()))?;
        let value = readings.values[row];
        let sd = (local.variance + local.noise).sqrt();
        Some(HeldOut {
            error: warp.undo(local).mean - value,
            score: (warp.restrained(local) - warp.apply(value)) / sd,
            sd: sd * warp.slope_back(value),
            expected: (local.variance + local.noise) / local.unit,
            weight,
        })
    };
    trials.par_iter().with_min_len(32).map(check).collect()
}

/// The mean squared error that the model alone expects of a reading at these places, on its own scale.
pub(super) fn expected(process: &Process, places: &[Vec2]) -> f64 {
    let metric = process.kernel.metric();
    let expected = |place: &Vec2| {
        let local = process.predict_without(metric(&place.push(0.0)), None)?;
        Some((local.variance + local.noise) / local.unit)
    };
    let each: Vec<_> = places.par_iter().with_min_len(32).filter_map(expected).collect();
    each.iter().sum::<f64>() / each.len() as f64
}

/// How many independent trials these amount to. Those that lie in one disc count as one.
pub(super) fn independent(trials: &[Trial], process: &Process, readings: Scaled) -> f64 {
    let metric = process.kernel.metric();
    let points: Vec<_> = trials.iter().map(|trial| metric(&readings.points[trial.row])).collect();
    let share = |(trial, own): (&Trial, &Point)| {
        let inside = points.iter().filter(|&other| (other - own).norm_squared() <= trial.radius.powi(2));
        1.0 / inside.count() as f64
    };
    trials.iter().zip(&points).map(share).sum()
}

/// The factor by which intervals must grow to hold 95% of these readings, if any. A spread that is judged from n
/// `independent` trials has a standard error of 1/√(2n) of itself, and they grow by that as well.
pub(super) fn widening(held_out: &[HeldOut], independent: f64) -> f64 {
    let needed = quantile(held_out.iter().map(|held| held.score.abs() / Z_95), 0.95).unwrap_or(1.0);
    needed.max(1.0) * (1.0 + (2.0 * independent).sqrt().recip())
}
