//! Steering a craft: against the current, within its rate of turn, and clear of the shore and of others.
//!
//! Each hazard limits the speed towards it, to the gap that is left over the craft's time to react. So a craft slows
//! as it nears one and backs away from one that is too near, whatever its own dynamics are.

use nalgebra::Rotation2;
use peakflock_core::{Craft, Pose, Region, Shore, Tick, Vec2};

/// The drift is averaged over this many reaction times, so that speeding up and turning add under a quarter of the
/// top speed to it.
const DRIFT_MEMORY: f64 = 8.0;
/// At most this share of the top speed goes to cancelling drift. A craft that is held by hand seems to drift
/// against its order, and must still steer when it is let go.
const MOST_DRIFT: f64 = 0.6;
/// Six craft fit round one, so no more than about that many can hem it in.
const NEAREST: usize = 8;
/// The way ahead is tested at points half a margin apart, as far as these counts allow. It is tested for this many walls:
/// two make a corner, and one more may lie beyond.
const PROBES: [u32; 2] = [4, 64];
const WALLS_AHEAD: usize = 3;
/// Passes over the limits. Each roughly halves what is left of a conflict between two.
const SWEEPS: usize = 6;
/// A craft that another is in the way of tries these turns, in radians.
const SWERVES: [f64; 7] = [0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5];
/// What moving at all is worth beside moving the wanted way. Without it, craft queue along a shore and never pass.
const BOLDNESS: f64 = 0.5;
/// Two that meet head on must pick opposite sides, so the right is worth a little more.
const KEEP_RIGHT: f64 = 0.1;
/// The share of its top speed that a craft keeps while it turns, since an order of zero has no direction.
const STEERAGE: f64 = 0.02;

/// The most speed that is allowed in one direction.
#[derive(Clone, Copy)]
struct Limit {
    towards: Vec2,
    speed: f64,
}

impl Limit {
    fn excess(&self, velocity: Vec2) -> f64 {
        (velocity.dot(&self.towards) - self.speed).max(0.0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Helm {
    craft: Craft,
    max_speed: f64,
    shore: Shore,
    /// The velocity that the craft has beyond what it is driven at, and the number of ticks that it is the mean of.
    drift: Vec2,
    drift_ticks: f64,
    last_seen: Option<(Tick, Vec2)>,
    heading: Option<Vec2>,
}

impl Helm {
    pub(crate) fn new(craft: Craft, max_speed: f64, shore: Shore) -> Self {
        // Getting under way looks like drift, so the mean starts from some ticks of none.
        let drift_ticks = 2.0 * craft.braking_ticks;
        Self { craft, max_speed, shore, drift: Vec2::zeros(), drift_ticks, last_seen: None, heading: None }
    }

    pub(crate) fn forget_drift(&mut self) {
        *self = Self::new(self.craft, self.max_speed, self.shore.clone());
    }

    /// Learns the drift from a pose whose velocity is what the craft was driven at. Gives its pose over the ground.
    pub(crate) fn observe(&mut self, tick: Tick, pose: Pose) -> Pose {
        let last = self.last_seen.replace((tick, pose.position));
        if let Some((_, before)) = last.filter(|(then, _)| tick - then == 1) {
            // A jump of the position is no current.
            let seen = (pose.position - before - pose.velocity).cap_magnitude(self.max_speed);
            self.drift_ticks = (self.drift_ticks + 1.0).min(DRIFT_MEMORY * self.craft.reaction_ticks());
            self.drift += (seen - self.drift) / self.drift_ticks;
        }
        Pose { velocity: (pose.velocity + self.drift).cap_magnitude(self.max_speed), ..pose }
    }

    pub(crate) fn reaction_ticks(&self) -> f64 {
        self.craft.reaction_ticks()
    }

    /// The length of any route that the craft can sail in `ticks`, if it ends at `displacement` from here.
    ///
    /// In a current c, a route of length L takes at most (vL − c·displacement) / (v² − c²) at speed v. Help from the current
    /// is not counted on, since a craft that is slower than it was said to be seems to have some on any way back.
    pub(crate) fn range(&self, ticks: f64, displacement: Vec2) -> f64 {
        let still = ticks * (self.max_speed.powi(2) - self.drift.norm_squared());
        ((still + self.drift.dot(&displacement).min(0.0)) / self.max_speed).max(0.0)
    }

    /// The order that comes nearest to a `wanted` velocity over the ground. With `passes`, the craft goes round
    /// others, and otherwise it waits behind them.
    pub(crate) fn order(
        &mut self,
        region: &Region,
        position: Vec2,
        wanted: Vec2,
        others: impl Iterator<Item = (Pose, f64)>,
        passes: bool,
    ) -> Vec2 {
        let drift = self.drift.cap_magnitude(MOST_DRIFT * self.max_speed);
        let mut limits: Vec<Limit> = others.filter_map(|other| self.giving_way(position, other)).collect();
        limits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        limits.truncate(NEAREST);
        let is_hindered = passes && limits.iter().any(|limit| limit.excess(wanted) > 0.0);
        limits.extend(self.limit(self.shore.nearest(position) - position, self.craft.kept_margin()));
        let way = wanted.try_normalize(0.0).unwrap_or_default();
        let merit =
            |ground: &Vec2| ground.dot(&way) + BOLDNESS * (ground.norm() - KEEP_RIGHT * way.perp(ground));
        let swerves = &SWERVES[..if is_hindered { SWERVES.len() } else { 1 }];
        let options = swerves
            .iter()
            .map(|&angle| self.cleared(position, limits.clone(), Rotation2::new(angle) * wanted, drift));
        let (ground, limits) =
            options.max_by(|a, b| merit(&a.0).total_cmp(&merit(&b.0))).expect("there is a way to try");
        let order = self.turned(&limits, ground - drift, drift);
        // A tick that is long beside the margin can pass a wall between two probes.
        let mut slowed = std::iter::successors(Some(order + drift), |ground| Some(ground / 2.0)).take(SWEEPS);
        slowed.find(|&ground| region.path_is_free(position, position + ground)).unwrap_or_default() - drift
    }

    /// The velocity nearest to `wanted` that keeps the `limits` and is clear of the shore ahead, and all that limited it.
    fn cleared(
        &self,
        position: Vec2,
        mut limits: Vec<Limit>,
        wanted: Vec2,
        drift: Vec2,
    ) -> (Vec2, Vec<Limit>) {
        let wanted = self.attainable(wanted, drift);
        let mut ground = self.within(&limits, wanted, drift);
        for _ in 0..WALLS_AHEAD {
            let Some(wall) = self.wall_ahead(position, ground) else { break };
            limits.push(wall);
            ground = self.within(&limits, wanted, drift);
        }
        (ground, limits)
    }

    /// The limit for another craft, which gives way by as much, and whose pose has been a guess for some ticks.
    fn giving_way(&self, position: Vec2, (other, guessed_ticks): (Pose, f64)) -> Option<Limit> {
        let Limit { towards, speed } = self.limit(other.position - position, self.craft.kept_separation())?;
        // It may have turned this way meanwhile. That is reason to come no nearer, but not to back off.
        let doubt = guessed_ticks * self.max_speed / self.reaction_ticks();
        let speed = (speed - doubt).max(speed.min(0.0));
        // One that is leaving may be followed, but it may also turn back, so no tick takes more than half the gap.
        let most_following = speed.max(0.0) * (self.reaction_ticks() - 1.0).min(1.0);
        Some(Limit {
            towards,
            speed: (speed + other.velocity.dot(&towards).clamp(0.0, most_following)) / 2.0,
        })
    }

    /// For a hazard at `offset`.
    fn limit(&self, offset: Vec2, kept: f64) -> Option<Limit> {
        let speed = (offset.norm() - kept) / self.craft.reaction_ticks();
        Some(Limit { towards: offset.try_normalize(0.0)?, speed: speed.max(-self.max_speed / 2.0) })
    }

    /// As much of a velocity over the ground as the craft can make without being set aside.
    fn attainable(&self, wanted: Vec2, drift: Vec2) -> Vec2 {
        let Some(way) = wanted.try_normalize(0.0) else { return wanted };
        wanted.cap_magnitude(way.dot(&drift) + (self.max_speed.powi(2) - way.perp(&drift).powi(2)).sqrt())
    }

    /// Later limits win a conflict, so the shore's come last.
    fn within(&self, limits: &[Limit], wanted: Vec2, drift: Vec2) -> Vec2 {
        (0..SWEEPS).fold(wanted, |velocity, _| {
            let allowed = limits
                .iter()
                .fold(velocity, |velocity, limit| velocity - limit.excess(velocity) * limit.towards);
            drift + (allowed - drift).cap_magnitude(self.max_speed)
        })
    }

    /// The first stretch of shore that this velocity would bring too near within the time to react.
    fn wall_ahead(&self, position: Vec2, velocity: Vec2) -> Option<Limit> {
        let reaction = self.craft.reaction_ticks();
        let kept = self.craft.kept_margin();
        let probes = ((2.0 * velocity.norm() * reaction / kept).ceil() as u32).clamp(PROBES[0], PROBES[1]);
        (1..=probes).find_map(|probe| {
            let ahead = position + velocity * reaction * f64::from(probe) / f64::from(probes);
            let wall = self.shore.nearest(ahead);
            let towards = (wall - ahead).try_normalize(0.0).filter(|_| (wall - ahead).norm() < kept)?;
            let limit =
                Limit { towards, speed: (((wall - position).dot(&towards) - kept) / reaction).max(0.0) };
            (limit.excess(velocity) > STEERAGE * self.max_speed).then_some(limit)
        })
    }

    /// The part of an order that the craft can follow in one tick. Until it has come round, it is pointing a way that
    /// the limits have not yet been held against.
    fn turned(&mut self, limits: &[Limit], order: Vec2, drift: Vec2) -> Vec2 {
        let followed = self.craft.follow(&mut self.heading, order);
        let is_turning = (followed - order).norm() > STEERAGE * self.max_speed;
        let Some(heading) = self.heading.filter(|_| is_turning) else { return followed };
        let ahead = limits.iter().filter(|limit| heading.dot(&limit.towards) > 0.0);
        let allowed =
            ahead.map(|limit| (limit.speed - drift.dot(&limit.towards)) / heading.dot(&limit.towards));
        heading * allowed.fold(followed.norm(), f64::min).max(STEERAGE * self.max_speed)
    }
}
