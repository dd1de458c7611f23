//! Learns the response that maximises an award at every observation.
//!
//! One species of particles searches at each sampled observation and tells its neighbours what it finds. A
//! response function is then fitted to the species' answers, and judged at other observations. The scheme is from
//! Chow and Tsui, "Autonomous Agent Response Learning by a Multi-Species Particle Swarm Optimization" (2004).
//!
//! ```
//! use peakflock_learn::{Interval, Problem, learn};
//!
//! // The launch angle that throws furthest up a slope, for slopes of 0 to 0.6 radians.
//! let range = |slope: &[f64], angle: &[f64]| angle[0].cos() * (angle[0] - slope[0]).sin();
//! let problem = Problem::with_budget(vec![Interval(0.0, 0.6)], vec![Interval(0.0, 1.5)], 500);
//! let learnt = learn(problem, range)?;
//!
//! let angle = learnt.network.predict(&[0.25])[0];
//! assert!((angle - (std::f64::consts::FRAC_PI_4 + 0.25 / 2.0)).abs() < 1e-3);
//! # Ok::<(), peakflock_learn::Error>(())
//! ```
//!
//! [`Search`] is the same work as a state machine, whose [`Turn`]s can run anywhere and in any order.
//!
//! Inside this crate a response is a point of the unit cube, and lower losses are better.

mod award;
mod builtin;
mod error;
mod held_out;
mod method;
mod neighbours;
mod objective;
mod open_turns;
mod optimise;
mod outcome;
mod paper;
mod problem;
mod progress;
mod scaling;
mod search;
mod transfer;
mod tuning;
mod turn;
mod version_1;
mod version_2;

pub use award::{Award, AwardError};
pub use builtin::{Benchmark, Builtin};
pub use error::Error;
pub use held_out::Regret;
pub use objective::Evaluations;
pub use outcome::{Learnt, Sample};
pub use peakflock_core::InvalidSetting;
pub use peakflock_response::{Axis, Interval, Lattice, Network, Scale};
pub use problem::{Method, Placement, Problem};
pub use search::Search;
pub use turn::Turn;
pub use version_1::SearchVersion1;
pub use version_2::SearchVersion2;

/// Solves a problem on this thread.
pub fn learn(problem: Problem, mut award: impl Award) -> Result<Learnt, Error> {
    let mut search = Search::new(problem)?;
    while search.step(&mut award)? {}
    search.learnt()
}
