//! The numbers that steer `transfer`, each with its reason. Lengths are fractions of the bounds.
//!
//! "Screened" means that the value was set by two-level factorial experiments on the BBOB functions of
//! `benches/learning/scoreboard.py`, on other instances than those that it reports. The constants of a
//! published method stay beside its equations.

// The local optimisers.

/// Responses that are closer than this in every coordinate count as one basin. It is a fifth of the
/// spacing of Rastrigin's optima, the finest that the benchmarks ask to tell apart.
pub(crate) const SAME_BASIN: f64 = 0.02;
/// The step at which a quasi-Newton descent ends. Its last step leaves a far smaller error.
pub(crate) const PRECISION: f64 = 2e-5;
/// The step at which neighbours can already start from a descent: below the error of their guesses.
pub(crate) const NEAR: f64 = 3e-3;
/// A step counts as foreseen if its outcome is this close to the model's: within a factor of √2.
pub(crate) const FORESEEN: std::ops::Range<f64> = 0.7..1.4;
/// Roughness under this share of the award's scale leaves finite differences useful.
pub(crate) const FAINT: f64 = 1e-3;
/// A search by ranks ends at this spread, where it is as precise as a descent.
pub(crate) const FINEST_POLISH: f64 = 2e-6;
/// A noisy search ends when its optimum is this sure, or at this many evaluations, which bounds its refits.
pub(crate) const NOISY_PRECISION: f64 = 1e-4;
pub(crate) const MAX_NOISY_EVALUATIONS: usize = 6000;

/// The first radius of a trust region with no guess to go by, and the widest with one. Screened: wide
/// regions step over ripples.
pub(crate) const COLD_RADIUS: f64 = 0.25;
pub(crate) const MAX_WARM_RADIUS: f64 = 0.07;
/// A warm search starts this many times as wide as its guess's likely error. Screened.
pub(crate) const RADIUS_PER_MISS: f64 = 2.0;
/// Below this radius the award is as good as quadratic, and quasi-Newton steps are cheaper. Screened.
pub(crate) const MIN_RADIUS: f64 = 4e-4;
/// The trust region's axes go as the curvature to this power. Screened: 0 loses ill-conditioned awards, and
/// -1/2, which would whiten them, loses curved valleys.
pub(crate) const SHAPE_POWER: f64 = -0.2;
/// The points in a trust region's model, for each response. Screened.
pub(crate) const POINTS_PER_RESPONSE: usize = 5;
/// With more responses, one refit of that model costs over 100 µs.
pub(crate) const MAX_TRUST_REGION_RESPONSES: usize = 12;
/// The first spread of a search by ranks among ripples: wide enough to see past them. Screened.
pub(crate) const RIPPLE_SPREAD: f64 = 0.03;

// Exploring.

/// In so few dimensions, a handful of scattered particles is a real search.
pub(crate) const FEW_DIMENSIONS: usize = 2;
/// Fruitless tries in a row that end polishing, and exploring. 16 restarts find a basin that drains a sixth
/// of the cube 19 times in 20.
pub(crate) const POLISH_PATIENCE: u32 = 8;
pub(crate) const PATIENCE: u32 = 16;
/// On a rugged award each species may have a try, up to this many, which bounds the tail of a large grid.
pub(crate) const MAX_PATIENCE: u32 = 400;
/// The award is rugged once this many explorations have met another optimum. Screened.
pub(crate) const RIDGES_TO_BE_RUGGED: u32 = 2;
/// The share of the budget that exploring at the centre may take, on a plain and on a rugged award. Screened.
pub(crate) const CENTRE_SHARES: [f64; 2] = [0.2, 0.4];
/// Losses within this share of the award's scale are equally good. A stalled descent leaves about as much.
pub(crate) const TIE: f64 = 1e-7;

// Scheduling.

/// The most species that start with nobody to learn from: one for each of eight workers.
pub(crate) const PIONEERS: usize = 8;
/// The turns that may be open: three for each of those workers, since turns are taken in by number.
pub(crate) const MIN_OPEN: usize = 24;
/// The part of the budget that first descents may take on a grid, so that every species gets a turn.
pub(crate) const FIRST_PASS_SHARE: f64 = 0.7;

// Placing species.

/// The species that cover the bounds, for each observation and one more, and the fewest quasi-Newton steps
/// that each must be able to afford. Screened.
pub(crate) const COVERING_SPECIES: f64 = 12.0;
pub(crate) const STEPS_PER_SPECIES: f64 = 4.0;
/// Under noise, a species needs this many before its quadratic says more than its neighbours' do.
pub(crate) const STEPS_PER_NOISY_SPECIES: f64 = 30.0;
/// How far from the centre the first species go: on a plain award, and where basins are narrow. Screened.
pub(crate) const FIRST_REACHES: [f64; 2] = [0.05, 0.01];
/// The share of the covering species by which the bounds are reached. Screened.
pub(crate) const SPREADING_SHARE: f64 = 0.8;
/// Candidate places are drawn this much too wide and then cut back, as errors peak on the bounds. Screened.
pub(crate) const OVERSHOOT: f64 = 1.5;
/// One more species may be unfinished for each so many that the budget could pay for, or else for each so
/// many quasi-Newton steps in it, which also limits the starts at the centre.
/// Screened: those that start together cannot learn from each other.
pub(crate) const SPECIES_PER_LANE: f64 = 40.0;
pub(crate) const STEPS_PER_LANE: u64 = 150;
/// A species has finished when a turn adds under this share to its gain, which leaves it well below the
/// error of the next guess.
pub(crate) const SETTLED_GAIN: f64 = 1e-3;
/// A new species costs some 30 turns' worth of refining, so it must promise that much more.
pub(crate) const TURNS_PER_SPECIES: f64 = 30.0;
/// Regret under this share of the award's scale is rounding.
pub(crate) const NEGLIGIBLE: f64 = 1e-12;
/// The most placed species for each observation, since a fit gains little from more.
pub(crate) const MAX_SPECIES_PER_AXIS: usize = 100;
/// A fit costs their number cubed, so past this many the budget must hold 500 evaluations for each.
pub(crate) const MANY_SPECIES: usize = 300;

// Held-out observations.

/// Their share of the budget, and that share once a constraint has been met. With less, the stated regret
/// and the share of feasible responses miss their marks at 2,000 evaluations.
pub(crate) const HELD_OUT_SHARES: [f64; 2] = [0.12, 0.3];
/// Choosing the function may add this share to what the search spent.
pub(crate) const SELECTION_SHARE: f64 = 0.06;
/// The places where candidates are compared. The worst of 200 is exceeded once in 200 times.
pub(crate) const PROBES: [usize; 2] = [12, 200];
/// The fresh searches that measure the regret: two for each of eight workers, of so many quasi-Newton steps.
pub(crate) const MAX_CHECKS: usize = 16;
pub(crate) const STEPS_PER_CHECK: [u64; 2] = [3, 16];
/// A budget of this many quasi-Newton steps can pay for a second validation, and the first round then gets
/// this share of it.
pub(crate) const STEPS_FOR_A_REPAIR: u64 = 600;
pub(crate) const FIRST_ROUND_SHARE: f64 = 0.7;
/// A rise of this share of the award's scale, within this length, is a cliff: a penalty, and no slope.
pub(crate) const CLIFF_HEIGHT: f64 = 0.5;
pub(crate) const CLIFF_WIDTH: f64 = 1e-3;
/// The furthest that a response is moved to find a constraint. A larger error means another branch.
pub(crate) const MAX_MARGIN: f64 = 0.04;
/// How often a failed response is asked again, in case the award fails at random.
pub(crate) const RETRIES: u64 = 2;
