//! One sensing agent's mind: what it hears and says, what it believes, where it goes and how it steers.
//!
//! An [`Agent`] knows no socket, clock or file, and has no way to reach the true field. Each tick, whatever
//! carries it calls [`Agent::sense`], delivers the bytes to other agents, and calls [`Agent::act`].
//!
//! # Relay
//!
//! Each broadcast says which readings its sender lacks, and neighbours send those, the most informative first, within
//! `radio.budget_bytes`. A reading is named by its origin and tick, so none counts twice. Agents catch up after a
//! partition of up to 512 ticks; older readings are refused. An agent follows at most 64 origins at once, which bounds
//! its memory and its work in any swarm. The highest recent reading is always passed on, so it crosses a larger one.
//!
//! # Control
//!
//! Steering is Eq. 29, in five Euler steps a tick, with gains that follow from the region's size and the speed limit.
//! Outside a flock only the repulsive part of the potential acts. Agents route round obstacles on a grid with about
//! 4,000 free points. `seek` and `lawnmower` give up a target after eight ticks without headway. Each step is then
//! checked: it stays in the free region, and on the agent's own side of the midline to each neighbour that it has
//! heard. With nine agents, that keeps them 1% of the region's side apart. Lost broadcasts weaken this.
//!
//! # Craft
//!
//! A craft limits its speed towards the shore and towards each neighbour, to the gap that is left over its time to
//! react. That time is 1.5 ticks, 2 s of braking and a quarter turn. It steers for a further 4.5 m beyond the margin
//! and the separation, or half as much again if that is less, because a receiver errs by about 1.5 m. So a channel must
//! be about three margins wide to be entered. The map and the answer still cover the whole region.
//!
//! The braking distance is 2 s at the top speed. If your vehicle needs more, state a larger margin and separation. If
//! you state both, the larger is taken to cover its braking. A speed per tick says nothing of how fast time runs, so
//! with `swarm.max_speed` it is at most a 25th of the region's side. The default margin is at most a tenth of the side,
//! and the default separation lets the fleet fit in a quarter of the region.
//!
//! Vehicles gather round home at their separation. One is home if there is no room for another between it and home, or
//! between it and one that is home, and it is within the room that the fleet needs there.
//!
//! # Choices and their reasons
//!
//! | Choice | Reason |
//! |---|---|
//! | A command holds five accelerations | One Euler step per tick is too coarse for the flocking forces. The agent and the world take the same five steps, so the agent can prove a move safe before it asks for it |
//! | A craft takes the paper's command as the velocity that it wants, and its helm limits that | One steering law then serves every strategy, in the simulator and on vehicles, whose dynamics are unknown |
//! | A reading is named by its origin and tick | An agent reads once a tick, so the tick is a sequence number that survives restarts, and no incarnation number is needed |
//! | A reading carries the start of its stretch and its rise since the one before | Only its owner has the whole track, in order. Any other agent can then judge it and undo its lag, in whatever order readings arrive |
//! | A snapshot holds readings, not the filter | It is small, plain JSON, and outlives changes to the model. The filter is rebuilt from it |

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
