//! The numbers that steer `transfer`, each with its reason. Lengths are fractions of the bounds, and the award's
//! "scale" is how far an ordinary response falls short of a good one.
//!
//! "Screened" means set by two-level factorial experiments: on other instances of the BBOB functions than
//! `benches/learning/scoreboard.py` reports, and on other seeds than `benches/learning/transfer.rs` does. The
//! constants of a published method stay beside its equations.

// The limits of arithmetic.

/// Stands in for zero in a division or a logarithm, and in a deviation that will be squared.
pub(crate) const TINY: f64 = 1e-300;
pub(crate) const LEAST_NOISE: f64 = 1e-30;
/// A share of a loss that rounding can explain, and the most that a matrix may lose of double precision.
pub(crate) const NEGLIGIBLE: f64 = 1e-12;
pub(crate) const MAX_CONDITION: f64 = 1e9;

// Telling responses and losses apart.

/// Responses that are closer than this in every coordinate count as one basin. It is a fifth of the spacing of
/// Rastrigin's optima, the finest that the benchmarks ask to tell apart. A move of half as much is news.
pub(crate) const SAME_BASIN: f64 = 0.02;
pub(crate) const NEWS: f64 = 0.01;
/// A start that is closer than this to the best would mostly lead back to it.
pub(crate) const FAR: f64 = 0.15;
/// The step at which neighbours can already start from a descent: below the error of their guesses.
pub(crate) const NEAR: f64 = 3e-3;
/// The step at which a descent ends, whose last step leaves a far smaller error. Steps below the next are no
/// progress, and below the last they are not tried. CMA-ES ends where it is as precise.
pub(crate) const PRECISION: f64 = 2e-5;
pub(crate) const CRAWL: f64 = 1e-6;
pub(crate) const SHORTEST_STEP: f64 = 1e-7;
pub(crate) const FINEST_POLISH: f64 = 2e-6;
/// Roughness under this share of the scale leaves finite differences useful.
pub(crate) const FAINT: f64 = 1e-3;
/// Losses within this share of the scale are equally good. A stalled descent leaves about as much.
pub(crate) const TIE: f64 = 1e-7;
/// A search may yet gain this many times what its next step promises, up to this share of the scale. Screened.
pub(crate) const HOPE: f64 = 2.5;
pub(crate) const MAX_SLACK: f64 = 1e-4;
/// The weight of the last step's gain in the next one's promise. A trust region's steps are smaller. Screened.
pub(crate) const FADING: f64 = 0.6;
pub(crate) const APPROACH_FADING: f64 = 0.9;
/// A step counts as foreseen if its outcome is this close to the model's: within a factor of √2.
pub(crate) const FORESEEN: std::ops::Range<f64> = 0.7..1.4;

// Sensing the award.

/// The scale is taken below the median of scattered losses, so that up to half of them may be penalties.
pub(crate) const SCALE_QUANTILE: f64 = 0.4;
/// A grain that is this many times the last is a new one, since five third differences tell it no better.
pub(crate) const NEW_GRAIN: f64 = 4.0;
/// Four such steps stay inside a basin of Rastrigin's, and cross a ripple of Schaffer's. Screened.
pub(crate) const RIPPLE_STEP: f64 = 0.004;
/// Over those steps a parabola rises 16-fold and a cone 4-fold. Less than this means ripples: on a rugged
/// award, and on a plain one, where a cone is just a kink.
pub(crate) const RUGGED_RISE: f64 = 10.0;
pub(crate) const PLAIN_RISE: f64 = 2.0;

// Finite differences.

/// A probe's loss should rise by this many grains: on one side (Nocedal and Wright, section 8.1), on both sides
/// of a grainy award, and for second differences, which must keep eight digits.
pub(crate) const FORWARD_RISE: f64 = 4.0;
pub(crate) const CENTRAL_RISE: f64 = 200.0;
pub(crate) const HESSIAN_RISE: f64 = 1e8;
/// Probes lie between the square root of double precision and a sixth of the cube. Screened for second ones.
pub(crate) const MIN_PROBE: f64 = 1e-8;
pub(crate) const MAX_PROBE: f64 = 0.15;
pub(crate) const MIN_HESSIAN_PROBE: f64 = 1e-3;
/// With no Hessian, curvature is taken as this many scales: that of a bowl that fills the cube.
pub(crate) const USUAL_BEND: f64 = 4.0;

// Quasi-Newton steps.

/// The longest first step, and how much longer than the last any may be: two steps can then cross the cube.
pub(crate) const FIRST_STEP: f64 = 0.1;
pub(crate) const STEP_GROWTH: f64 = 6.0;
/// Along a line, each try goes up to this much further, or back to no less than this share, up to so many times.
/// These are the usual safeguards of Nocedal and Wright, section 3.5.
pub(crate) const MAX_EXTENSION: f64 = 8.0;
pub(crate) const MIN_BACKTRACK: f64 = 0.05;
pub(crate) const MAX_BACKTRACKS: usize = 8;
/// A step that seems this much too long has gone over a cliff, which gives no hint of how far back its edge is.
pub(crate) const CLIFF_RATIO: f64 = 1e-5;
pub(crate) const CLIFF_BACKTRACK: f64 = 0.3;
/// Damping starts far later than the textbook's 0.2, which is slow to lower a Hessian that is much too high.
pub(crate) const DAMPED_BELOW: f64 = 1e-4;
/// The Hessian is measured after so many steps that were this much too short, and one more for each so many
/// responses, since that costs a step for every two of them. Screened.
pub(crate) const UNDERSHOOT: f64 = 3.5;
pub(crate) const UNDERSHOOTS: usize = 2;
pub(crate) const RESPONSES_PER_UNDERSHOOT: usize = 12;
/// So many short steps that were still too long mean a kink. A smooth award can have one or two by chance.
pub(crate) const KINK_OVERSHOOTS: usize = 3;
/// Steps below this lend no Hessian unless they go as foreseen, since near a kink it grows without limit.
pub(crate) const LENDABLE_STEP: f64 = 1e-3;
/// A promise of under this many grains may be missed without the model being wrong.
pub(crate) const FAINT_GAIN: f64 = 5.0;
/// With one response, the share of a step's misjudged length that is left as error once it has been taken.
pub(crate) const LINE_ERROR: f64 = 0.2;
/// Either descent gives up after so many steps for each response, which is several times what a curved valley takes.
pub(crate) const STEPS_PER_RESPONSE: usize = 30;

// The trust region.

/// Its first radius with no guess to go by. With one, it is this many times the guess's likely error, up to the
/// last. Screened: wide regions step over ripples.
pub(crate) const COLD_RADIUS: f64 = 0.25;
pub(crate) const RADIUS_PER_MISS: f64 = 2.5;
pub(crate) const MAX_WARM_RADIUS: f64 = 0.07;
/// Below this radius, or with this share of its gain left, quasi-Newton steps are cheaper. Screened.
pub(crate) const MIN_RADIUS: f64 = 2e-4;
pub(crate) const LAST_GAIN: f64 = 1e-5;
/// Its axes go as the curvature to this power, within this condition number. Screened: 0 loses ill-conditioned
/// awards, and -1/2, which would whiten them, loses curved valleys.
pub(crate) const SHAPE_POWER: f64 = -0.2;
pub(crate) const MAX_SHAPED_CONDITION: f64 = 1e6;
/// The points in its model, for each response. Screened. With more responses, one refit costs over 100 µs.
pub(crate) const POINTS_PER_RESPONSE: usize = 5;
pub(crate) const MAX_TRUST_REGION_RESPONSES: usize = 12;
/// The kernel's variances for the gradient and for third and fourth derivatives, where that of the Hessian's
/// change is 1. The gradient is free, and the higher terms let far points count for less.
pub(crate) const LINEAR: f64 = 1e6;
pub(crate) const CUBIC: f64 = 0.002;
pub(crate) const QUARTIC: f64 = 1e-5;
/// The gradient's variance along a direction whose nearest point lies about three radii away.
pub(crate) const BLIND: f64 = 2.0;
/// In radii: a step that says little about the model, one that mends it, and one that is close enough to the rim.
/// Newton's method reaches that in far fewer tries than the last.
pub(crate) const SHORT_STEP: f64 = 0.3;
pub(crate) const MENDING_STEP: f64 = 0.7;
pub(crate) const RIM: f64 = 1.15;
pub(crate) const MAX_DAMPINGS: usize = 20;
/// The resolution falls by this much at a time. Screened: Powell's 0.1 is no better.
pub(crate) const RESOLUTION_CUT: f64 = 0.4;
/// A rise is cut to this many times the usual one, so that one cliff does not decide the model. Screened.
pub(crate) const MAX_RISE: f64 = 1000.0;

// CMA-ES.

/// Among ripples its first σ is this share of a trust region's radius, within limits that see past them. Screened.
pub(crate) const SIGMA_PER_RADIUS: f64 = 0.7;
pub(crate) const MIN_RIPPLE_SIGMA: f64 = 0.02;
pub(crate) const MAX_RIPPLE_SIGMA: f64 = 0.05;
/// A polish starts at this share of the distance to the neighbours' guess. It starts wider on a plateau and among
/// coarse steps, to see beyond the one that it stands on. Screened.
pub(crate) const SIGMA_PER_GAP: f64 = 0.8;
pub(crate) const PLATEAU_SIGMA: f64 = 0.1;
pub(crate) const STEPPED_SIGMA: f64 = 0.04;
/// One stage narrows σ tenfold, and then the neighbours are asked again.
pub(crate) const POLISH_STAGE: f64 = 0.15;
/// A stage has paid if it gained this share of its first generation's spread of losses. Until then it promises
/// that spread, fading by the second in each generation. Screened.
pub(crate) const FRUITFUL: f64 = 0.02;
pub(crate) const HOPE_FADING: f64 = 0.6;
/// Where half of a generation ties, σ grows by this much, about as Hansen's code does. Meeting the record again
/// counts as so many idle generations.
pub(crate) const PLATEAU_GROWTH: f64 = 1.6;
pub(crate) const TIE_GENERATIONS: usize = 3;
/// The mean may lie so many σ outside the cube, which puts nearly all samples on the bound.
pub(crate) const OVERHANG: f64 = 2.0;

// The response surface.

/// Radii, over the root of the number of responses: the widest, which fills the cube, and the first ones. In few
/// dimensions the start is the best of many particles, so it is close. Screened.
pub(crate) const WIDEST_REGION: f64 = 0.28;
pub(crate) const FIRST_REGION: f64 = 0.22;
pub(crate) const FIRST_REGION_OF_FEW: f64 = 0.07;
/// The loss should rise to the rim by so many deviations of the noise: at first, and at least. It should not rise
/// by more than this share of the scale, beyond which a peak is no parabola. Screened.
pub(crate) const FIRST_RISE: f64 = 6.0;
pub(crate) const LEAST_RISE: f64 = 1.3;
pub(crate) const MAX_REGION_RISE: f64 = 0.25;
/// A fit that scatters this much more than the centre does is too wide. The region then shrinks, and otherwise
/// it may grow, by these factors. Screened.
pub(crate) const MISFIT: f64 = 1.3;
pub(crate) const MISFIT_SHRINK: f64 = 0.75;
pub(crate) const REGION_GROWTH: f64 = 1.35;
/// The memory of the centre's scatter, and the most deviations that one draw may count as. Screened.
pub(crate) const JITTER_FADING: f64 = 0.7;
pub(crate) const MAX_JITTER_RISE: f64 = 3.0;
/// In half-axes: the longest move, and the distance at which an old evaluation counts half. Both are a little
/// beyond where the region has sampled.
pub(crate) const MAX_MOVE: f64 = 2.0;
pub(crate) const FIT_REACH: f64 = 1.6;
/// A loss is cut to this many times the batch's usual rise, which tames heavy tails. Screened.
pub(crate) const MAX_NOISY_RISE: f64 = 10.0;
/// Noisy data cannot show a worse condition than this. Their Hessian's relative variance is about the second,
/// which matters more the further away the optimum is. Screened.
pub(crate) const MAX_NOISY_CONDITION: f64 = 1e4;
pub(crate) const HESSIAN_DOUBT: f64 = 0.05;
/// How far beyond a bound an optimum may be placed. Screened.
pub(crate) const MAX_BEYOND: f64 = 0.4;
/// How many evaluations the earlier estimate of the noise is worth: just enough to divide by.
pub(crate) const NOISE_MEMORY: f64 = 2.0;
/// With more responses, cross terms would cost over 100 µs an evaluation.
pub(crate) const MAX_CROSSED: usize = 14;
/// It ends when its optimum is this sure, or at this many evaluations, which bounds its refits.
pub(crate) const NOISY_PRECISION: f64 = 1e-4;
pub(crate) const MAX_NOISY_EVALUATIONS: usize = 6000;
/// A rival basin gets so many rounds. It must keep this many deviations ahead, and wins with the last. Screened.
pub(crate) const ROUNDS: u32 = 4;
pub(crate) const LEAST_LEAD: f64 = 0.3;
pub(crate) const WINNING_LEAD: f64 = 1.5;
/// From this step on, at each doubling, a species that lags a neighbour tries random rivals. Screened.
pub(crate) const FIRST_SCATTER: usize = 2;

// Guessing from neighbours.

/// A species hears so many for each observation, up to a limit. Screened. Kriging more than the last at every
/// turn would cost over 100 µs an evaluation.
pub(crate) const HEARD_PER_AXIS: usize = 10;
pub(crate) const MAX_HEARD: usize = 32;
pub(crate) const MAX_KRIGED: usize = 22;
/// The ring of neighbours on a plane, who lend and are told of news, and the nearest of them. Screened.
pub(crate) const LENDERS: usize = 10;
pub(crate) const HESSIAN_LENDERS: usize = 4;
/// The kernel's lengths, in the neighbours' mean distance, for exact and for noisy bests. Screened: the longest
/// extrapolates as a low polynomial does.
pub(crate) const LENGTHS: [f64; 3] = [0.7, 2.0, 7.0];
pub(crate) const NOISY_LENGTHS: [f64; 3] = [0.35, 0.8, 2.0];
/// The neighbours' errors as variances, from exact to rough, and under noise how far the truth may vary.
pub(crate) const NUGGETS: [f64; 4] = [1e-10, 1e-6, 1e-3, 0.1];
pub(crate) const AMPLITUDES: [f64; 5] = [0.004, 0.02, 0.08, 0.25, 0.8];
/// The variance of the unknown constant: large enough to be free, and small enough to factorise.
pub(crate) const LEVEL: f64 = 30.0;
/// The best neighbour's error has at least this share of the usual variance. Screened.
pub(crate) const LEAST_DOUBT: f64 = 0.2;
/// How far a response moves for each unit of observation, where there are too few neighbours to tell. Screened.
pub(crate) const USUAL_SLOPE: f64 = 0.4;
/// A search tries its neighbours' guess if that is so many likely errors away. Screened.
pub(crate) const CATCH_UP_MISSES: f64 = 1.0;
/// Halfway to a guess, a parabola has risen by 0.25 and a cone by 0.5. This much means a ridge. Screened.
pub(crate) const CONVEX: f64 = 0.75;
/// Enough that two rounds of guesses are not raced twice.
pub(crate) const REMEMBERED_GUESSES: usize = 8;

// Starting and exploring.

/// In so few dimensions, a handful of scattered particles is a real search. Screened, as their number is.
pub(crate) const FEW_DIMENSIONS: usize = 2;
pub(crate) const PARTICLES: usize = 12;
pub(crate) const RESTART_PARTICLES: usize = 4;
/// A line is cut into slices that are narrower than the basins of the paper's awards.
pub(crate) const LINE_SLICES: u32 = 8;
/// A guess is poor if it is this many scales worse than the neighbours' bests, and the middle if it is this many
/// worse than the best particle, which only a penalty is.
pub(crate) const POOR_GUESS: f64 = 0.3;
pub(crate) const POOR_MIDDLE: f64 = 3.0;
/// A species that finds nothing scatters its particles so many times, which bounds the cost of a dead region.
pub(crate) const MAX_STARTS: u32 = 5;
/// A race may take so many steps for each response, and a few more. Screened.
pub(crate) const RACE_STEPS: usize = 2;
/// A sweep puts two points in each of Rastrigin's basins. A trend takes so many stencils. Screened.
pub(crate) const SWEEP_POINTS: usize = 24;
pub(crate) const TREND_STENCILS: usize = 12;
/// Each explorer is credited with this share of all gains, and its own are averaged over so many tries. Screened.
pub(crate) const LEAST_SHARE: f64 = 0.1;
pub(crate) const REMEMBERED_TRIES: f64 = 4.0;
/// Fruitless tries in a row that end exploring, and polishing. 16 restarts find a basin that drains a sixth of
/// the cube 19 times in 20. A large grid gets one more try for each so many species.
pub(crate) const PATIENCE: u32 = 16;
pub(crate) const POLISH_PATIENCE: u32 = 8;
pub(crate) const SPECIES_PER_TRY: u32 = 8;
/// On a rugged award each species may have a try, up to this many, which bounds the tail of a large grid.
pub(crate) const MAX_PATIENCE: u32 = 400;
/// Explorers go first until so many in a row are fruitless: on a rugged award, at the centre, and once placed
/// species cover the bounds. Screened.
pub(crate) const GAINING_STREAK: u32 = 3;
pub(crate) const CENTRE_PATIENCE: u32 = 8;
pub(crate) const SPREAD_PATIENCE: u32 = 8;
/// The best basin's lead is measured against so many others, as one alone is often a near tie.
pub(crate) const RUNNERS_UP: usize = 4;

// Scheduling.

/// The most species that start with nobody to learn from: one for each of eight workers. A small grid has one for
/// each so many species, and at least a triangle of them.
pub(crate) const PIONEERS: usize = 8;
pub(crate) const SPECIES_PER_PIONEER: usize = 5;
pub(crate) const MIN_PIONEERS: usize = 3;
/// The quasi-Newton steps that each of them may take before others start. Screened.
pub(crate) const PIONEER_STEPS: usize = 14;
/// The part of the budget that first descents may take on a grid, so that every species gets a turn.
pub(crate) const FIRST_PASS_SHARE: f64 = 0.7;
/// The turns that may be open: three for each of eight workers, since turns are taken in by number, or one for
/// each so many species, so that most neighbours are at home.
pub(crate) const MIN_OPEN: usize = 32;
pub(crate) const SPECIES_PER_OPEN: usize = 4;
/// A budget should give each species so many turns. Under noise, a turn adds one part in so many. Screened.
pub(crate) const TURNS_EACH: u64 = 8;
pub(crate) const NOISY_TURNS: u64 = 8;
/// A turn may overrun by two stencils and this, which pays for a sweep's line or a look at the grain.
pub(crate) const LONGEST_STEP: u64 = 40;
/// An allowance of so many quasi-Newton steps is worth a turn. So many of those, or one part in so many of the
/// budget, are left unspent, since they would keep only one worker busy.
pub(crate) const MODEST_STEPS: u64 = 4;
pub(crate) const DREGS: u64 = 6;
pub(crate) const DREGS_DIVISOR: u64 = 30;
/// After so many turns without an evaluation, a species has met the end of the budget.
pub(crate) const MAX_STARVED: u32 = 3;
/// What a review and an explorer promise, in scales, and a polish, as a share of what others gained. Screened.
pub(crate) const REVIEW_PROMISE: f64 = 0.1;
pub(crate) const EXPLORER_PROMISE: f64 = 4e-3;
pub(crate) const POLISH_PROMISE: f64 = 0.3;

// Placing species.

/// The share of the budget that the centre may take, on a plain and on a rugged award. Screened.
pub(crate) const PLAIN_CENTRE_SHARE: f64 = 0.19;
pub(crate) const RUGGED_CENTRE_SHARE: f64 = 0.36;
/// There, work that promises less of the scale waits for the explorers. Screened.
pub(crate) const CENTRE_PROMISE: f64 = 1e-6;
/// How far from the centre the first species go: among narrow basins, in a parabolic one, and where guesses are
/// too rough to gain from short steps. Screened.
pub(crate) const NARROW_REACH: f64 = 0.007;
pub(crate) const FIRST_REACH: f64 = 0.015;
pub(crate) const WIDE_REACH: f64 = 0.09;
/// The species that cover the bounds, for each observation and one more, and the fewest quasi-Newton steps that
/// each must be able to afford. Screened.
pub(crate) const COVERING_SPECIES: f64 = 11.0;
pub(crate) const STEPS_PER_SPECIES: f64 = 4.4;
/// Under noise, a species needs many more before its quadratic says more than its neighbours' do.
pub(crate) const NOISY_COVERING_SPECIES: f64 = 3.0;
pub(crate) const STEPS_PER_NOISY_SPECIES: f64 = 30.0;
/// The share of the covering species by which the bounds are reached. Screened.
pub(crate) const DOUBLING_SHARE: f64 = 0.6;
/// A new species gets this many even shares of what is left, as if at least this share of the covering ones were
/// still to come, and at most so many quasi-Newton steps. Screened.
pub(crate) const QUOTA: f64 = 1.2;
pub(crate) const LAST_SPECIES_SHARE: f64 = 0.3;
pub(crate) const MAX_QUOTA_STEPS: f64 = 100.0;
/// Candidate places are drawn this much too wide and then cut back, as errors peak on the bounds. Their number is
/// divided by that of the axes, or the best would always be a corner. Screened.
pub(crate) const OVERSHOOT: f64 = 1.25;
pub(crate) const CANDIDATE_PLACES: usize = 64;
/// A squared gap is weighed by the guess's regret there to this power, up to a limit. Screened.
pub(crate) const GAP_POWER: f64 = 0.25;
pub(crate) const MAX_GAP_WEIGHT: f64 = 4.0;
/// One more species may be unfinished for each so many that the budget could pay for, or else for each so many
/// quasi-Newton steps in it. Screened: those that start together cannot learn from each other, and at 2,000
/// evaluations eight at a time have 2.6 times the regret of one.
pub(crate) const SPECIES_PER_LANE: f64 = 40.0;
pub(crate) const STEPS_PER_LANE: u64 = 150;
/// A species has finished when a turn adds under this share to its gain. Screened.
pub(crate) const SETTLED_GAIN: f64 = 3e-4;
/// A new species costs many turns' worth of refining, so it must promise that much more. Screened.
pub(crate) const TURNS_PER_SPECIES: f64 = 5.0;
/// The most placed species for each observation, since a fit gains little from more. A fit costs their number
/// cubed, so past the second the budget must hold so many evaluations for each.
pub(crate) const MAX_SPECIES_PER_AXIS: usize = 100;
pub(crate) const MANY_SPECIES: usize = 300;
pub(crate) const EVALUATIONS_PER_MANY: usize = 500;

// Held-out observations.

/// Their share of the budget, and that share once a constraint has been met. With less, the stated regret
/// and the share of feasible responses miss their marks at 2,000 evaluations.
pub(crate) const HELD_OUT_SHARES: [f64; 2] = [0.12, 0.3];
/// Choosing the function may add this share to what the search spent.
pub(crate) const SELECTION_SHARE: f64 = 0.08;
/// The places where candidates are compared. The worst of 200 is exceeded once in 200 times.
pub(crate) const PROBES: [usize; 2] = [12, 200];
/// The fresh searches that measure the regret: two for each of eight workers, of so many quasi-Newton steps.
pub(crate) const MAX_CHECKS: usize = 16;
pub(crate) const STEPS_PER_CHECK: [u64; 2] = [3, 16];
/// A budget of this many quasi-Newton steps can pay for a second validation, and the first round then gets
/// this share of it.
pub(crate) const STEPS_FOR_A_REPAIR: u64 = 600;
pub(crate) const FIRST_ROUND_SHARE: f64 = 0.7;
/// Peaks are lopsided if the turns' votes add up to this share of their number, and to this many times what
/// chance would give. BBOB's lopsided functions show 0.3, and a false alarm only costs probes. Screened.
pub(crate) const LEAN_AGREEMENT: f64 = 0.08;
pub(crate) const LEAN_SIGNIFICANCE: f64 = 1.6;
/// How far the candidates lean. They span the errors of a function at 20,000 evaluations and at 2,000.
pub(crate) const LEANS: [f64; 3] = [0.003, 0.015, 0.06];
/// A rise of this share of the scale, within this length, is a cliff: a penalty, and no slope.
pub(crate) const CLIFF_HEIGHT: f64 = 0.5;
pub(crate) const CLIFF_WIDTH: f64 = 1e-3;
/// A species remembers the way back from a cliff for about ten turns. Screened.
pub(crate) const CLIFF_FADING: f64 = 0.9;
/// The furthest that a response is moved to find a constraint, as a larger error means another branch. A failure
/// counts as that constraint from somewhat further.
pub(crate) const MAX_MARGIN: f64 = 0.04;
pub(crate) const FAILURE_REACH: f64 = 0.1;
/// How often a failed response is asked again, in case the award fails at random.
pub(crate) const RETRIES: u64 = 2;
