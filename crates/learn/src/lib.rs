//! Learns the response that maximises an award at every observation.
//!
//! One species of particles searches at each sampled observation and tells its neighbours what it finds. A
//! response network is then fitted to the species' answers. The scheme is from Chow and Tsui, "Autonomous
//! Agent Response Learning by a Multi-Species Particle Swarm Optimization" (2004).
//!
//! ```
//! use peakflock_learn::{Interval, Lattice, Problem, learn};
//!
//! // The launch angle that throws furthest up a slope, for slopes of 0 to 0.6 radians.
//! let range = |slope: &[f64], angle: &[f64]| angle[0].cos() * (angle[0] - slope[0]).sin();
//! let slopes = Lattice { bounds: vec![Interval(0.0, 0.6)], samples: vec![12] };
//! let learnt = learn(Problem::new(slopes, vec![Interval(0.0, 1.5)]), range)?;
//!
//! let angle = learnt.network.predict(&[0.25])[0];
//! assert!((angle - (std::f64::consts::FRAC_PI_4 + 0.25 / 2.0)).abs() < 1e-3);
//! # Ok::<(), peakflock_learn::Error>(())
//! ```
//!
//! [`Search`] is the same work as a state machine, whose [`Turn`]s can run anywhere and in any order.
//!
//! Inside this crate a response is a point of the unit cube, and a loss is minus an award.

mod award;
mod builtin;
mod check;
mod method;
mod neighbours;
mod paper;
mod problem;
mod search;
mod transfer;
mod trials;
mod turn;

pub use award::{Award, AwardError};
pub use builtin::{Benchmark, Builtin};
pub use check::Regret;
pub use peakflock_core::InvalidSetting;
pub use peakflock_response::{Interval, Lattice, Network};
pub use problem::{Method, Problem};
pub use search::{Learnt, Sample, Search};
pub use turn::Turn;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] InvalidSetting),
    #[error(transparent)]
    Award(#[from] AwardError),
    #[error("the award could not be evaluated for any response that was tried")]
    NothingEvaluated,
}

/// Solves a problem on this thread.
pub fn learn(problem: Problem, mut award: impl Award) -> Result<Learnt, Error> {
    let mut search = Search::new(problem)?;
    while search.step(&mut award)? {}
    search.learnt()
}
