//! A swarm of sensing agents that maps a changing field and finds its peak over a bad network.
//!
//! There are four jobs: [`run()`], [`compare()`], [`map()`] and [`learn()`]. Each takes a `Job`, which is [`Settings`]
//! checked and with their files read, and gives an `Outcome`. None prints, writes or opens a port. To store an
//! outcome, claim a [`Folder`]; for warnings, install a `tracing` subscriber.
//!
//! ```
//! use peakflock::{Settings, run};
//!
//! let settings = Settings::default().with("swarm.agents", 4)?.with("ticks", 30)?;
//! let outcome = run(&run::Job::new(settings)?, &mut ())?;
//! assert_eq!(outcome.summary.agents_finished, 4);
//! # Ok::<(), peakflock::Error>(())
//! ```
//!
//! A [`Strategy`] of your own runs as a [`NamedStrategy`], and a [`vehicle::Link`] puts an agent on your own vehicle.

#![warn(clippy::print_stdout, clippy::print_stderr)]

#[cfg(feature = "cli")]
pub mod cli;
pub mod compare;
mod export;
mod field_file;
mod findings;
mod folder;
pub mod learn;
pub mod map;
mod memory;
mod prior;
pub mod run;
mod scenario;
mod settings;
pub mod vehicle;

pub use compare::compare;
pub use findings::Findings;
pub use folder::{Folder, JobKind};
pub use learn::learn;
pub use map::map;
pub use peakflock_core::{Above, Error, HotSpot, MapRequest, Maps, Mode, Peak, Result, Vec2};
pub use peakflock_geo::Column;
pub use peakflock_swarm::{Situation, Strategy, StrategyName, Target};
pub use run::{NamedStrategy, run};
pub use settings::{Held, Settings, Value, value_of};
