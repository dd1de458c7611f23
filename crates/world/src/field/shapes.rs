//! The built-in fields. Their lengths are given for a 100×100 region, and stretched to the real one.

use std::f64::consts::{PI, SQRT_2, TAU};

use peakflock_core::{
    Bounds, Grid, Tick, Vec2,
    random::{Stream, stream},
};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::bumps::Bump;

const SIDE: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Shape {
    /// Six bumps, one of them the highest by a clear margin.
    Peaks,
    /// The same bumps, wandering and trading heights.
    DriftingPeaks,
    /// A draw from the model of Choi, Lee and Oh, Eq. 9-13.
    GaussianProcess,
    /// A narrow source whose puffs spread and fade down a veering wind.
    Plume,
}

/// The model of Eq. 9-13 that [`Shape::GaussianProcess`] is drawn from.
mod process {
    pub(super) const BASIS: usize = 13;
    pub(super) const MARGIN: f64 = 4.0;
    pub(super) const BASIS_WIDTH: f64 = 11.25;
    pub(super) const PRIOR_SD: f64 = 0.2;
    pub(super) const DECAY: f64 = 0.999;
    pub(super) const RESIDUAL_SD: f64 = 0.02;
    pub(super) const RESIDUAL_WIDTH: f64 = 4.0;
    pub(super) const RESIDUAL_WAVES: usize = 32;
}

/// One seed's field.
pub(super) struct Landscape {
    shape: Shape,
    seed: u64,
    bounds: Bounds,
    pace: f64,
    /// In the 100×100 region.
    plan: Vec<Bump>,
    bumps: Vec<Bump>,
}

impl Landscape {
    pub(super) fn new(shape: Shape, seed: u64, bounds: Bounds, pace: f64) -> Self {
        let plan = match shape {
            Shape::Peaks | Shape::DriftingPeaks => peaks(seed),
            Shape::GaussianProcess => basis(seed),
            Shape::Plume => Vec::new(),
        };
        let mut landscape = Self { shape, seed, bounds, pace, plan, bumps: Vec::new() };
        landscape.advance(0, 0);
        landscape
    }

    pub(super) fn bumps(&self) -> &[Bump] {
        &self.bumps
    }

    pub(super) fn advance(&mut self, from: Tick, to: Tick) {
        let time = self.pace * to as f64;
        self.bumps = match self.shape {
            Shape::Peaks => self.plan.clone(),
            Shape::DriftingPeaks => drifted(&self.plan, self.seed, time),
            Shape::GaussianProcess => {
                (from..to).for_each(|tick| self.step_weights(tick));
                self.plan.clone()
            }
            Shape::Plume => puffs(self.seed, time),
        };
        for bump in &mut self.bumps {
            bump.centre = self.bounds.at(bump.centre / SIDE);
            bump.width *= self.bounds.scale() / SIDE;
        }
    }

    /// Eq. 13, with just the noise that keeps the weights' variance steady.
    fn step_weights(&mut self, tick: Tick) {
        let mut random = stream(self.seed, "process noise", &[tick]);
        let decay = process::DECAY.powf(self.pace);
        let noise_sd = process::PRIOR_SD * (1.0 - decay * decay).sqrt();
        for bump in &mut self.plan {
            bump.height = decay * bump.height + noise_sd * normal(&mut random);
        }
    }

    /// The residual ς of Eq. 9 in one tick, as random Fourier features whose covariance is Eq. 12.
    pub(super) fn residual(&self, tick: Tick) -> Vec<Wave> {
        if self.shape != Shape::GaussianProcess {
            return Vec::new();
        }
        let mut random = stream(self.seed, "residual", &[tick]);
        let width = process::RESIDUAL_WIDTH * self.bounds.scale() / SIDE;
        let wave = |_| {
            let frequency = Vec2::new(normal(&mut random), normal(&mut random)) * SQRT_2 / width;
            Wave {
                frequency,
                phase: random.random_range(0.0..TAU) - frequency.dot(&self.bounds.min),
                amplitude: process::RESIDUAL_SD * (2.0 / process::RESIDUAL_WAVES as f64).sqrt(),
            }
        };
        (0..process::RESIDUAL_WAVES).map(wave).collect()
    }
}

pub(super) struct Wave {
    frequency: Vec2,
    phase: f64,
    amplitude: f64,
}

impl Wave {
    pub(super) fn at(&self, point: Vec2) -> f64 {
        self.amplitude * (self.frequency.dot(&point) + self.phase).cos()
    }
}

fn normal(random: &mut Stream) -> f64 {
    random.sample(StandardNormal)
}

fn point_within(random: &mut Stream, border: f64) -> Vec2 {
    Vec2::from_fn(|_, _| random.random_range(border..SIDE - border))
}

fn peaks(seed: u64) -> Vec<Bump> {
    let mut random = stream(seed, "peaks", &[]);
    let centres = loop {
        let centres: [Vec2; 6] = std::array::from_fn(|_| point_within(&mut random, 10.0));
        if (0..6).all(|i| (0..i).all(|j| (centres[i] - centres[j]).norm() >= 25.0)) {
            break centres;
        }
    };
    let bump = |(index, centre)| Bump {
        centre,
        width: random.random_range(8.0..15.0),
        height: if index == 0 { 1.0 } else { random.random_range(0.5..0.85) },
    };
    centres.into_iter().enumerate().map(bump).collect()
}

fn drifted(plan: &[Bump], seed: u64, time: f64) -> Vec<Bump> {
    let mut random = stream(seed, "drift", &[]);
    let mut swing = |period: f64| (TAU * time / period + random.random_range(0.0..TAU)).sin();
    let drift = |bump: &Bump| Bump {
        height: 0.7 + 0.3 * swing(300.0),
        centre: bump.centre + 8.0 * Vec2::new(swing(400.0), swing(400.0)),
        width: bump.width,
    };
    plan.iter().map(drift).collect()
}

/// The basis of Eq. 11, with weights θ(0) from their prior.
fn basis(seed: u64) -> Vec<Bump> {
    let mut random = stream(seed, "weights", &[]);
    let bounds = Bounds::from([0.0, 0.0, SIDE, SIDE]).grown(process::MARGIN);
    let bump = |centre| Bump {
        centre,
        width: process::BASIS_WIDTH,
        height: process::PRIOR_SD * normal(&mut random),
    };
    Grid { bounds, counts: [process::BASIS; 2] }.points().map(bump).collect()
}

/// Each puff lies where the wind at its release has carried it. Puffs overlap into one smooth ridge, whose height
/// falls as its width grows, so that the same mass crosses every section.
fn puffs(seed: u64, time: f64) -> Vec<Bump> {
    const SOURCE_WIDTH: f64 = 3.5;
    const SPREAD: f64 = 0.15;
    const WIND_SPEED: f64 = 1.0;
    const WIDTHS_APART: f64 = 0.7;

    let mut random = stream(seed, "plume", &[]);
    let source = point_within(&mut random, 15.0);
    let inward = Vec2::repeat(SIDE / 2.0) - source;
    let prevailing = inward.y.atan2(inward.x) + random.random_range(-PI / 3.0..PI / 3.0);
    let phases: [f64; 2] = std::array::from_fn(|_| random.random_range(0.0..TAU));
    let width_at = |distance: f64| SOURCE_WIDTH + SPREAD * distance;
    let puff = |distance: f64| {
        let turns = TAU * (time - distance / WIND_SPEED);
        let heading =
            prevailing + 0.3 * (turns / 400.0 + phases[0]).sin() + 0.1 * (turns / 130.0 + phases[1]).sin();
        Bump {
            centre: source + distance * Vec2::new(heading.cos(), heading.sin()),
            width: width_at(distance),
            height: 0.52 * SOURCE_WIDTH / width_at(distance),
        }
    };
    std::iter::successors(Some(0.0), |&distance| Some(distance + WIDTHS_APART * width_at(distance)))
        .take_while(|&distance| distance < 1.3 * SIDE)
        .map(puff)
        .collect()
}
