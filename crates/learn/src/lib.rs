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
//!
//! # `transfer`
//!
//! Each species hears its nearest neighbours' best response, and the award's curvature there. It evaluates the guesses
//! that kriging makes from them, never trusts one unseen, and corrects the best with a local optimiser. It needs no
//! settings, and stops by itself unless the award is noisy.
//!
//! On a grid or at your points, up to eight species start alone and the rest fill in from coarse to fine. When the
//! method places them, it works in three stages:
//!
//! 1. Up to eight starts search at the central observation, and look for other peaks with up to about a third of the
//!    budget. The best is kept, and the shape of its peak decides which optimiser the other species use.
//! 2. Species spread outwards in steps that double, so that each starts on the peak that was found. The first steps are
//!    shortest where there are many peaks. Under noise or beside a constraint, species go anywhere from the start.
//! 3. More go into the widest gaps, and where guesses were poor, for as long as that gains more than refining would. A
//!    large budget keeps 30% back: the fresh searches that checked the first function then become species too, as do
//!    the observations where it failed, and a second function is fitted.
//!
//! | What a species meets | What it does |
//! |---|---|
//! | A guess that may be far off, when it is placed | Comes near by a trust region with a quadratic model, as BOBYQA does. Not with integers, with over 12 responses, or among equally good ones |
//! | A smooth award, or an optimum on a bound | Measures the gradient, and takes bounded quasi-Newton steps with the borrowed curvature |
//! | Rounded values, or a solver's jitter | Measures the grain, and probes on both sides and more widely |
//! | Kinks, steps, ripples, plateaus, or an optimum beside responses that fail | Goes on by ranks (CMA-ES) when the descent stalls, with a neighbour's covariance. A placed species starts so if the centre's peak is rippled or flat |
//! | Noise | Fits a local quadratic to mirrored samples, and mixes in the neighbours' optima as far as they agree. It uses the whole budget, up to 6,000 evaluations in one basin |
//! | A neighbour in another basin | Races that basin, and drops it once it cannot win |
//! | Nothing left to do | Some species explore: restarts and, once a second peak is known, jumps in one coordinate and the bottom of the broad trend. Each is tried as often as it has paid. The search ends after a run of fruitless tries |
//!
//! That run is 16 tries plus one for every eight species, and grows with the square root of a budget above 200. On a
//! rugged award it is at least one for each species, from 32 to 400. A narrow peak that no particle lands on by then is
//! missed.
//!
//! # `ms-pso`, `pso` and `mo-pso`
//!
//! These follow Chow and Tsui, "Autonomous Agent Response Learning by a Multi-Species Particle Swarm Optimization"
//! (2004). Where the paper is silent or ambiguous:
//!
//! | Point | Reading |
//! |---|---|
//! | Eq. 3 and 5 | Five particles a species start at rest. Each α is drawn afresh between 0 and 0.1. The neighbours' pulls are summed |
//! | Bounds | A particle stops at a bound |
//! | Stopping | When three generations in a row (25 for the rivals) each gain under 0.02% of the gain so far |
//! | Eq. 9 | d is scaled by 4π as in Eq. 10, which gives the several optima that the text describes |
//! | The rivals' population | MS-PSO's total, cut down if the budget would not last ten generations |
//! | MO-PSO's answer | For each observation, the best response that any particle had |
//!
//! # The function
//!
//! Each candidate answers the same held-out observations, up to 200, and the best mean award wins. With your own
//! points, those observations lie between neighbouring points. This and the regret take up to 12% of the budget, or 30%
//! once a constraint has been met. The paper's methods always deliver the SVR network.
//!
//! | Candidate | Suits |
//! |---|---|
//! | Gaussian kriging, without samples that the rest contradict | Smooth responses. It keeps nearly all the accuracy of exact samples |
//! | Matérn kriging, likewise | Responses with corners, and noise |
//! | Gaussian kriging, weighed by award | Unfinished species, where the best award is much the same everywhere |
//! | Gaussian kriging, leaning to the gentle side | Peaks that fall far faster on one side, as at a soft constraint. The direction comes from all the search's evaluations, and three distances are tried. It seldom helps on a small budget |
//! | Matérn kriging, pressed against the bounds | Responses that run into a bound and stay there |
//! | Matérn kriging, split at jumps | Responses that change peak. The nearest sample decides which side answers |
//! | The SVR network | Rough samples |
//!
//! Kriging turns the responses onto the directions of their errors and smooths each by itself, so a sample that is
//! loose along a valley still counts fully across it.
//!
//! Where the best responses lie beside ones that fail, or beside a steep penalty, a function through them would be
//! infeasible half the time. So a smooth fit is first projected onto the constraint by bisection. It is then moved
//! inward, by more than any held-out observation needed, and that margin costs a little award.
//!
//! # The stated regret
//!
//! The regret is measured by up to 16 fresh searches that start from the function's responses. A third of them go where
//! the function did worst. A response that fails counts as the worst of the first scattered ones, or as the worst
//! regret if that is larger. Those searches are short and local, so `unseen` adds two allowances: how much the awards
//! of unfinished species scatter and, on an award with many peaks, how far the best leads the runners-up. It can be far
//! above the true regret when the best peak has been found only once, or when a curved valley passes for many peaks.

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
