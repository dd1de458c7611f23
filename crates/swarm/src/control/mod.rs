//! Steering: the control law of Eq. 29, integrated over one tick, and kept safe.

mod helm;
mod potential;

use nalgebra::Rotation2;
use peakflock_core::{AgentId, Command, Pose, Vec2, motion::STEP};

pub(crate) use self::helm::Helm;
use self::potential::{Pairwise, wall_gradient};
use crate::{Mission, terrain::Terrain};

/// k_d and k_A, per tick. They close the last of a distance in about a tick, and suit any size of region
/// because the pull is capped at a multiple of the speed limit.
const DAMPING: f64 = 3.0;
const ATTRACTION: f64 = 4.0;
/// The distance, in ticks at full speed, beyond which the pull grows no more.
const MAX_PULL: f64 = 1.3;
/// k₁, in units of the spacing times the speed limit.
const FLOCKING: f64 = 3.0;
/// The sum of the aᵢⱼ of Eq. 3. Sharing it among the neighbours keeps Euler's method stable in any crowd.
const CONSENSUS: f64 = 0.5;
/// Only this many neighbours exert a force, for the same reason.
const NEAREST: usize = 8;
/// Agents that hear each other never come closer than this share of [`Mission::spacing`].
const LEAST_GAP: f64 = 1.0 / 3.0;

/// Where to steer for the rest of this tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Course {
    /// The paper's r: a point in plain sight.
    pub(crate) reference: Vec2,
    /// Whether it is only a corner on the way, and so no reason to slow down.
    pub(crate) is_passing: bool,
    /// Whether to keep formation. Otherwise only the repulsive part of the potential acts.
    pub(crate) in_flock: bool,
}

pub(crate) struct Pilot<'a> {
    mission: &'a Mission,
    terrain: &'a Terrain,
    start: Pose,
    neighbours: Vec<Pose>,
}

impl<'a> Pilot<'a> {
    pub(crate) fn new(
        mission: &'a Mission,
        terrain: &'a Terrain,
        id: AgentId,
        start: Pose,
        neighbours: impl Iterator<Item = (AgentId, Pose)>,
    ) -> Self {
        // Two agents at one point have no direction to part in, so their numbers give them one.
        let nudge = 0.01 * mission.spacing();
        let apart = |(other, mut pose): (AgentId, Pose)| {
            if (pose.position - start.position).norm() < nudge {
                let heading = Rotation2::new(f64::from(id ^ other)) * Vec2::x();
                pose.position = start.position + heading * if id < other { nudge } else { -nudge };
            }
            pose
        };
        let mut neighbours: Vec<Pose> = neighbours.map(apart).collect();
        neighbours.sort_by_key(|pose| (pose.position - start.position).norm_squared().to_bits());
        neighbours.truncate(2 * NEAREST);
        Self { mission, terrain, start, neighbours }
    }

    /// The Euler steps of Eq. 30, with the neighbours carried on at their last velocities.
    pub(crate) fn command(&self, course: Course) -> Command {
        let mut pose = self.start;
        let mut command = Command::default();
        for (step, acceleration) in command.accelerations.iter_mut().enumerate() {
            let next = pose.step(self.input(pose, step as f64 * STEP, course), self.mission.max_speed);
            *acceleration = (self.made_safe(next) - pose.velocity) / STEP;
            pose = pose.step(*acceleration, self.mission.max_speed);
        }
        command
    }

    /// Eq. 29, `elapsed` into the tick.
    fn input(&self, pose: Pose, elapsed: f64, course: Course) -> Vec2 {
        let speed = self.mission.max_speed;
        let neighbours = &self.neighbours[..self.neighbours.len().min(NEAREST)];
        let spacing = if course.in_flock { self.mission.flock_spacing() } else { self.mission.spacing() };
        let eagerness = if course.is_passing { 3.0 } else { 1.0 };
        let pull =
            ATTRACTION * (eagerness * (course.reference - pose.position)).cap_magnitude(MAX_PULL * speed);
        // k₁ and k₂: strong enough to stand against the pull, but never too stiff for the step.
        let flocking_gain = spacing * (FLOCKING * speed).min(1.5 * spacing);
        let reach = (0.25 * spacing).min(0.25 * self.terrain.grid.bounds.size().min());
        let wall_gain = (2.0 * speed / reach).min(ATTRACTION);

        let mut input =
            pull - DAMPING * pose.velocity - wall_gain * wall_gradient(self.terrain, reach, pose.position);
        for other in neighbours {
            let offset = pose.position - (other.position + elapsed * other.velocity);
            let force = -flocking_gain * Pairwise { spacing }.gradient(offset);
            if course.in_flock {
                input += force + CONSENSUS / neighbours.len() as f64 * (other.velocity - pose.velocity);
            } else if offset.norm() < spacing {
                // Both keep to the right, so that two who meet head on do not stall.
                input += force + 0.3 * Vec2::new(-force.y, force.x);
            }
        }
        input
    }

    /// The velocity nearest to the one wanted whose next step is safe. The potentials only make trouble
    /// unlikely; this rules it out.
    fn made_safe(&self, wanted: Pose) -> Vec2 {
        let velocity = (0..2).fold(wanted.velocity, |velocity, _| {
            self.limits(wanted.position).fold(velocity, |velocity, (towards, limit)| {
                velocity - (velocity.dot(&towards) - limit).max(0.0) * towards
            })
        });
        let tolerance = 1e-9 * self.mission.max_speed;
        let is_safe = |velocity: &Vec2| {
            self.limits(wanted.position).all(|(towards, limit)| velocity.dot(&towards) <= limit + tolerance)
                && self.mission.region.path_is_free(wanted.position, wanted.position + 1.01 * STEP * velocity)
        };
        let turned = |angle: f64| angle.cos() * (Rotation2::new(angle) * velocity);
        let slides = [0.4, -0.4, 0.8, -0.8, 1.2, -1.2].into_iter().map(turned);
        [velocity].into_iter().chain(slides).chain([0.25 * velocity]).find(is_safe).unwrap_or_default()
    }

    /// For each neighbour, its direction and the most speed allowed that way from `position`. Each agent keeps
    /// to its own side of the line midway between their places at the start of the tick.
    fn limits(&self, position: Vec2) -> impl Iterator<Item = (Vec2, f64)> {
        let gap = LEAST_GAP * self.mission.spacing();
        let horizon = gap + 2.0 * (1.0 + STEP) * self.mission.max_speed;
        let offsets = self.neighbours.iter().map(|other| other.position - self.start.position);
        offsets.take_while(move |offset| offset.norm_squared() < horizon * horizon).map(move |offset| {
            let towards = offset.normalize();
            let room = 0.5 * (offset.norm() - gap) - (position - self.start.position).dot(&towards);
            (towards, room.max(0.0) / STEP)
        })
    }
}
