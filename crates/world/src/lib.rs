//! The world that peakflock's agents search: ground truth, sensors, vehicle physics, the radio, faults and scoring.
//!
//! [`World`] is a state machine that knows no socket, clock or file. The simulator and the field-server drive
//! the same one, so a seed gives the same run in both.

pub mod faults;
mod field;
mod neighbours;
mod physics;
pub mod placement;
mod radio;
mod record;
mod score;
mod sensor;
mod setup;
mod world;

pub use faults::Faults;
pub use field::{Cells, Field, Shape};
pub use radio::{Radio, RadioCounts};
pub use record::{Record, Tally, Trace};
pub use score::{Accuracy, FOUND_REGRET, Score};
pub use sensor::SensorCounts;
pub use setup::{Flaws, Setup};
pub use world::{MAX_AGENTS, Prompt, State, World};
