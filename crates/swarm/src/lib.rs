//! One sensing agent's mind: what it hears and says, what it believes, where it goes and how it steers.
//!
//! An [`Agent`] knows no socket, clock or file, and has no way to reach the true field. Each tick, whatever
//! carries it calls [`Agent::sense`], delivers the bytes to other agents, and calls [`Agent::act`].

mod agent;
mod cells;
mod central;
mod control;
mod homing;
mod knowledge;
mod listener;
mod mission;
mod navigation;
mod navigator;
mod peers;
mod policy;
mod relay;
mod route;
mod sensor;
mod snapshot;
mod strategy;
mod terrain;
mod tuning;

pub use agent::Agent;
pub use central::Central;
pub use listener::{Listener, Overheard};
pub use mission::{Mission, StrategyName};
pub use navigation::{Seek, Weights};
pub use navigator::has_way_home;
pub use policy::{Policy, WrongShape};
pub use relay::MIN_BUDGET_BYTES;
pub use snapshot::BadSnapshot;
pub use strategy::{Situation, Strategy, Target};
pub use tuning::Tuning;
