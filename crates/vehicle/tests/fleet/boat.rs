//! A boat that the agent is told nothing about, beyond its top speed.

use peakflock_core::{Vec2, random::Stream};
use peakflock_vehicle::{Fix, Order};
use rand::RngExt;
use rand_distr::StandardNormal;

pub(crate) const STEP_SECONDS: f64 = 0.1;
const INERTIA_SECONDS: f64 = 1.5;
const TURN_DEGREES_A_SECOND: f64 = 60.0;
/// The receiver's error along each axis, and the time in which it wanders to a new one.
const FIX_SD: f64 = 1.5;
const FIX_SECONDS: f64 = 60.0;
const LAG_SECONDS: f64 = 10.0;
pub(crate) const NOISE_SD: f64 = 0.03;

pub(crate) struct Boat {
    pub(crate) position: Vec2,
    heading: f64,
    speed: f64,
    /// The ordered velocity, and the seconds for which it still holds.
    order: (Vec2, f64),
    fix_error: Vec2,
    element: Option<f64>,
    offset: f64,
    random: Stream,
}

impl Boat {
    pub(crate) fn new(position: Vec2, mut random: Stream) -> Self {
        let sign = if random.random() { 1.0 } else { -1.0 };
        Self {
            position,
            heading: random.random_range(0.0..std::f64::consts::TAU),
            speed: 0.0,
            order: (Vec2::zeros(), 0.0),
            fix_error: Vec2::from_fn(|_, _| FIX_SD * random.sample::<f64, _>(StandardNormal)),
            element: None,
            offset: sign * random.random_range(0.1..0.2),
            random,
        }
    }

    pub(crate) fn obey(&mut self, order: Order) {
        self.order = match order {
            Order::Move { velocity, seconds, .. } => (velocity, seconds),
            Order::Stop(_) => (Vec2::zeros(), 0.0),
        };
    }

    pub(crate) fn is_driven(&self) -> bool {
        self.order.1 > 0.0
    }

    /// It does not slow down to turn, and leaves the current to the agent.
    pub(crate) fn sail(&mut self, current: Vec2, field: impl Fn(Vec2) -> f64) {
        self.order.1 -= STEP_SECONDS;
        let order = if self.order.1 > 0.0 { self.order.0 } else { Vec2::zeros() };
        let ahead = Vec2::new(self.heading.cos(), self.heading.sin());
        let most = TURN_DEGREES_A_SECOND.to_radians() * STEP_SECONDS;
        if order != Vec2::zeros() {
            self.heading += ahead.perp(&order).atan2(ahead.dot(&order)).clamp(-most, most);
        }
        self.speed += (order.norm() - self.speed) * STEP_SECONDS / INERTIA_SECONDS;
        self.position += (self.speed * ahead + current) * STEP_SECONDS;

        let kept = (-STEP_SECONDS / FIX_SECONDS).exp();
        let push = Vec2::from_fn(|_, _| self.random.sample(StandardNormal));
        self.fix_error = kept * self.fix_error + FIX_SD * (1.0 - kept * kept).sqrt() * push;
        let truth =
            Some(field(self.position)).filter(|value| !value.is_nan()).or(self.element).unwrap_or(0.0);
        let element = self.element.get_or_insert(truth);
        *element += (truth - *element) * STEP_SECONDS / LAG_SECONDS;
    }

    pub(crate) fn fix(&mut self, now: f64) -> Fix {
        let noise = NOISE_SD * self.random.sample::<f64, _>(StandardNormal);
        let value = self.element.map(|element| element + self.offset + noise);
        Fix { position: self.position + self.fix_error, value, stamp: Some(now) }
    }
}
