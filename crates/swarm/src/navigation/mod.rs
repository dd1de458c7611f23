//! The built-in strategies, which choose where to go. Steering there is [`crate::control`]'s job.

mod flock;
mod lawnmower;
mod seek;

pub use self::seek::{Seek, Weights};
use crate::{Strategy, StrategyName};

pub(crate) fn built_in(name: StrategyName) -> Box<dyn Strategy> {
    match name {
        StrategyName::Lawnmower => Box::<lawnmower::Lawnmower>::default(),
        StrategyName::Seek | StrategyName::Policy => Box::<Seek>::default(),
        _ => Box::<flock::Flock>::default(),
    }
}
