//! The vehicle model, which the world applies and agents plan with.

use serde::{Deserialize, Serialize};

use crate::Vec2;

/// Euler steps in one tick. One step is too coarse for the flocking forces.
pub const STEPS_PER_TICK: usize = 5;

/// The paper's ε, in ticks.
pub const STEP: f64 = 1.0 / STEPS_PER_TICK as f64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub position: Vec2,
    /// Distance per tick.
    pub velocity: Vec2,
}

impl Pose {
    pub fn at_rest(position: Vec2) -> Self {
        Self { position, velocity: Vec2::zeros() }
    }

    /// One Euler step of Eq. 1, with the velocity projected onto the speed limit.
    pub fn step(self, acceleration: Vec2, max_speed: f64) -> Self {
        Self {
            position: self.position + STEP * self.velocity,
            velocity: (self.velocity + STEP * acceleration).cap_magnitude(max_speed),
        }
    }
}

/// The input u of Eq. 1 for each Euler step of one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub accelerations: [Vec2; STEPS_PER_TICK],
}

impl Command {
    /// Changes a vehicle's velocity in the first step, and then holds it.
    pub fn steady(from: Vec2, to: Vec2) -> Self {
        let mut command = Self::default();
        command.accelerations[0] = -(from - to) / STEP;
        command
    }

    /// Stops a vehicle in the first step.
    pub fn brake(velocity: Vec2) -> Self {
        Self::steady(velocity, Vec2::zeros())
    }

    /// Where this command takes a vehicle that nothing obstructs.
    pub fn apply(&self, pose: Pose, max_speed: f64) -> Pose {
        self.accelerations.iter().fold(pose, |pose, &acceleration| pose.step(acceleration, max_speed))
    }
}
