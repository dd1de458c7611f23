//! Stands between the agent and the vehicle: no move without a fresh position, and none across the fence.

use std::sync::Arc;

use peakflock_core::{Action, Pose, Region, Vec2};
use peakflock_swarm::Mission;

use crate::{Fix, Order, Reason};

/// An order holds for this many ticks, so that one late order does not make the vehicle stutter.
const ORDER_TICKS: f64 = 2.0;
/// Shares of the wanted speed, tried in turn until the move fits inside the fence.
const SLOWINGS: [f64; 5] = [1.0, 0.5, 0.25, 0.125, 0.0625];
/// The path to a waypoint must be free for this much further, so that rounding cannot put it outside.
const OVERSHOOT: f64 = 1.001;
/// An order is for the agent's target while it makes this share of the top speed towards it. Otherwise the agent is
/// giving way, and a driver that follows waypoints should too.
const UNDER_WAY: f64 = 0.8;

/// What the agent last wanted.
#[derive(Clone, Copy, PartialEq)]
struct Plan {
    /// Per tick.
    velocity: Vec2,
    target: Vec2,
    made: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Stopped,
    Going(Plan),
    /// On the way back from just outside the fence.
    Returning,
}

/// `now` is in seconds on a steady clock.
pub(crate) struct Guard {
    mission: Arc<Mission>,
    /// The region less its margin.
    inset: Region,
    tick_seconds: f64,
    stale_seconds: f64,
    /// The latest position, and when it came.
    position: Option<(Vec2, f64)>,
    stamp: Option<f64>,
    /// The pose that the agent was last given, which was inside the fence.
    sensed: Option<Pose>,
    /// The last that was ordered, per tick.
    velocity: Vec2,
    motion: Motion,
}

impl Guard {
    pub(crate) fn new(mission: Arc<Mission>, tick_seconds: f64, stale_seconds: f64) -> Self {
        Self {
            inset: mission.region.inset(mission.craft.map_or(0.0, |craft| craft.margin)),
            mission,
            tick_seconds,
            stale_seconds,
            position: None,
            stamp: None,
            sensed: None,
            velocity: Vec2::zeros(),
            motion: Motion::Stopped,
        }
    }

    /// Takes a mission whose region has changed.
    pub(crate) fn keep_within(&mut self, mission: Arc<Mission>) {
        let Self { position, stamp, .. } = *self;
        *self = Self { position, stamp, ..Self::new(mission, self.tick_seconds, self.stale_seconds) };
    }

    /// Takes a fix, and says whether it is new: a receiver that has hung repeats its last stamp.
    pub(crate) fn see(&mut self, now: f64, fix: Fix) -> bool {
        if fix.stamp.is_some() && fix.stamp == self.stamp {
            return false;
        }
        self.stamp = fix.stamp;
        self.position = Some((fix.position, now));
        true
    }

    pub(crate) fn last_position(&self) -> Option<Vec2> {
        self.position.map(|(position, _)| position).or(self.sensed.map(|pose| pose.position))
    }

    /// The link has lost the position, or said something that cannot be understood.
    pub(crate) fn lose_position(&mut self) {
        self.position = None;
    }

    /// When a moving vehicle's position goes stale.
    pub(crate) fn deadline(&self) -> Option<f64> {
        self.position.filter(|_| self.motion != Motion::Stopped).map(|(_, seen)| seen + self.stale_seconds)
    }

    /// A stop, if the vehicle is moving and may not go on.
    pub(crate) fn check(&mut self, now: f64) -> Option<Order> {
        match (self.whereabouts(now).err()?, self.motion) {
            (_, Motion::Stopped) | (Reason::OutsideFence, Motion::Returning) => None,
            (reason, _) => Some(self.stop(reason)),
        }
    }

    /// What to tell the agent at this tick or, if it must sit the tick out, what to tell the vehicle.
    pub(crate) fn pose(&mut self, now: f64) -> Result<Pose, Order> {
        let (position, _) = self.whereabouts(now).map_err(|reason| self.recover(reason))?;
        Ok(*self.sensed.insert(Pose { position, velocity: self.velocity }))
    }

    /// The nearest safe order to what the agent wants.
    pub(crate) fn order(&mut self, now: f64, action: &Action) -> Order {
        let sensed = self.sensed.unwrap_or(Pose::at_rest(self.last_position().unwrap_or_default()));
        let velocity = action.command.apply(sensed, self.mission.max_speed).velocity;
        self.follow(now, Plan { velocity, target: action.report.target, made: now })
    }

    /// The same again from the latest position, for the time that is left, if the vehicle is under way.
    pub(crate) fn renew(&mut self, now: f64) -> Option<Order> {
        let Motion::Going(plan) = self.motion else { return None };
        (now < plan.made + ORDER_TICKS * self.tick_seconds).then(|| self.follow(now, plan))
    }

    fn follow(&mut self, now: f64, plan: Plan) -> Order {
        let Plan { velocity: wanted, target, made } = plan;
        let ticks = ORDER_TICKS - (now - made) / self.tick_seconds;
        let (position, age) = match self.whereabouts(now) {
            Ok(whereabouts) => whereabouts,
            Err(reason) => return self.stop(reason),
        };
        // Since its position was seen, the vehicle has either stood still or gone on as it was.
        let starts = [position, position + self.velocity * age / self.tick_seconds];
        let region = &self.mission.region;
        let can_go = |from: Vec2, way: Vec2| region.path_is_free(from, from + OVERSHOOT * way);
        let fits = |share: &f64| starts.iter().all(|&from| can_go(from, share * ticks * wanted));
        let Some(share) = SLOWINGS.into_iter().find(fits) else {
            return self.stop(Reason::FenceAhead);
        };
        let is_for_target = share * wanted.dot(&(target - position).normalize())
            >= UNDER_WAY * self.mission.max_speed
            && starts.iter().all(|&from| self.inset.path_is_free(from, from + OVERSHOOT * (target - from)));
        let waypoint = if is_for_target { target } else { position + share * ticks * wanted };
        (self.velocity, self.motion) = (share * wanted, Motion::Going(plan));
        Order::Move {
            velocity: share * wanted / self.tick_seconds,
            waypoint,
            seconds: ticks * self.tick_seconds,
        }
    }

    /// Inertia or a current can carry a vehicle over the line. From just beyond it, it goes back to its margin.
    fn recover(&mut self, reason: Reason) -> Order {
        let reach =
            ORDER_TICKS * self.mission.max_speed + self.mission.craft.map_or(0.0, |craft| craft.margin);
        let strayed = self.position.zip(self.sensed).filter(|_| reason == Reason::OutsideFence);
        match strayed.filter(|((position, _), inside)| (inside.position - position).norm() <= reach) {
            None => self.stop(reason),
            Some(((position, _), inside)) => {
                (self.velocity, self.motion) = (Vec2::zeros(), Motion::Returning);
                let waypoint = self.inset.foothold(inside.position).unwrap_or(inside.position);
                let velocity = ((waypoint - position) / ORDER_TICKS).cap_magnitude(self.mission.max_speed);
                Order::Move {
                    velocity: velocity / self.tick_seconds,
                    waypoint,
                    seconds: ORDER_TICKS * self.tick_seconds,
                }
            }
        }
    }

    pub(crate) fn stop(&mut self, reason: Reason) -> Order {
        (self.velocity, self.motion) = (Vec2::zeros(), Motion::Stopped);
        Order::Stop(reason)
    }

    /// The position and its age, if the vehicle may move from there.
    fn whereabouts(&self, now: f64) -> Result<(Vec2, f64), Reason> {
        match self.position {
            None => Err(Reason::NoPosition),
            Some((_, seen)) if now >= seen + self.stale_seconds => Err(Reason::StalePosition),
            Some((position, _)) if !self.mission.region.is_free(position) => Err(Reason::OutsideFence),
            Some((position, seen)) => Ok((position, now - seen)),
        }
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::{Command, Report, Zone};

    use super::*;

    /// A square fence from 10 to 90, with a disc of radius 10 in its middle. A tick is half a second.
    fn guard() -> Guard {
        let mut region = Region::open([0.0, 0.0, 100.0, 100.0].into());
        let corners = [[10.0, 10.0], [90.0, 10.0], [90.0, 90.0], [10.0, 90.0]];
        region.fence = vec![Zone::Polygon(vec![corners.map(Vec2::from).to_vec()])].into();
        region.obstacles = vec![Zone::Circle { centre: Vec2::new(50.0, 50.0), radius: 10.0 }].into();
        Guard::new(Arc::new(Mission::new(region, 1, 25.0, 2.0, 0.05)), 0.5, 1.0)
    }

    fn fix(position: Vec2, stamp: Option<f64>) -> Fix {
        Fix { position, value: Some(1.0), stamp }
    }

    fn rush(guard: &mut Guard, now: f64, target: Vec2) -> Order {
        let push = guard.pose(now).map_or(Vec2::zeros(), |pose| target - pose.position);
        let command = Command { accelerations: [push; _] };
        guard.order(now, &Action { command, report: Report { target, ..Report::default() } })
    }

    #[test]
    fn a_reckless_agent_is_kept_inside_the_fence_and_under_the_speed_limit() {
        let allowed = |point: Vec2| {
            point.iter().all(|x| (10.0..=90.0).contains(x)) && (point - Vec2::new(50.0, 50.0)).norm() >= 10.0
        };
        let mut guard = guard();
        let mut position = Vec2::new(20.0, 20.0);
        let mut travelled = 0.0;
        for tick in 0..4000 {
            let now = f64::from(tick) / 2.0;
            let bearing = f64::from(tick / 50) * 2.4;
            let target = Vec2::new(50.0 + 70.0 * bearing.cos(), 50.0 + 35.0 * bearing.sin());
            guard.see(now, fix(position, None));
            if let Order::Move { velocity, waypoint, seconds } = rush(&mut guard, now, target) {
                assert!(velocity.norm() <= 4.0 + 1e-9);
                for end in [position + velocity * seconds, waypoint] {
                    assert!((0..=100).all(|step| allowed(position.lerp(&end, f64::from(step) / 100.0))));
                }
                position += velocity / 2.0;
                travelled += velocity.norm() / 2.0;
            }
        }
        assert!(travelled > 1000.0, "{travelled}");
    }

    #[test]
    fn each_fault_stops_a_moving_vehicle_once() {
        let inside = Vec2::new(20.0, 20.0);
        type Fault = fn(&mut Guard);
        let faults: [(Fault, f64, Reason); 4] = [
            (|_| (), 1.0, Reason::StalePosition),
            (
                |guard| assert!(!guard.see(0.9, fix(Vec2::new(20.0, 20.0), Some(7.0)))),
                1.0,
                Reason::StalePosition,
            ),
            (Guard::lose_position, 0.1, Reason::NoPosition),
            (|guard| assert!(guard.see(0.1, fix(Vec2::new(5.0, 20.0), None))), 0.1, Reason::OutsideFence),
        ];
        for (fault, now, reason) in faults {
            let mut guard = guard();
            guard.see(0.0, fix(inside, Some(7.0)));
            assert!(matches!(rush(&mut guard, 0.0, inside * 1.5), Order::Move { .. }));
            assert_eq!((guard.check(0.05), guard.deadline()), (None, Some(1.0)));
            fault(&mut guard);
            assert_eq!([guard.check(now), guard.check(now)], [Some(Order::Stop(reason)), None]);
            assert_eq!(rush(&mut guard, now, inside * 1.5), Order::Stop(reason));
        }
    }

    #[test]
    fn a_vehicle_that_overshoots_is_stopped_and_then_brought_back() {
        let mut guard = guard();
        let inside = Vec2::new(11.0, 20.0);
        let outside = Vec2::new(9.5, 20.0);
        guard.see(0.0, fix(inside, None));
        rush(&mut guard, 0.0, Vec2::new(11.0, 30.0));
        guard.see(0.3, fix(outside, None));
        assert_eq!(guard.check(0.3), Some(Order::Stop(Reason::OutsideFence)));
        let back = Order::Move { velocity: inside - outside, waypoint: inside, seconds: 1.0 };
        assert_eq!((guard.pose(0.5), guard.check(0.6)), (Err(back), None));
        assert_eq!(guard.check(1.3), Some(Order::Stop(Reason::StalePosition)));
    }

    #[test]
    fn a_plan_that_is_not_a_number_is_a_stop() {
        let mut guard = guard();
        guard.see(0.0, fix(Vec2::new(20.0, 20.0), None));
        assert!(matches!(rush(&mut guard, 0.0, Vec2::new(f64::NAN, 0.0)), Order::Stop(_)));
    }
}
