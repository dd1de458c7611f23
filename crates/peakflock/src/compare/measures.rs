//! What a comparison measures: of each run, and of each strategy over its runs.

use peakflock_core::{Tick, median};
use peakflock_goal::{GoalKind, TOLERANCE};
use peakflock_sim::{Plan, Trial};
use serde::Serialize;

use super::statistics::{Statistic, mean};

/// By this tick a default swarm has crossed its region, so later regret is about keeping up and not about travel.
const SETTLED: usize = 60;
const CONFIDENCE_BINS: usize = 10;

pub struct Outcome {
    pub summary: Summary,
    /// For each case, one run for each seed.
    pub runs: Vec<Vec<Run>>,
}

/// What `summary.json` holds, as the manual describes it.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub field: String,
    pub first_seed: u64,
    pub seeds: u32,
    /// The first swept key, and all of them.
    pub sweep: Option<String>,
    pub sweeps: Vec<String>,
    pub cases: Vec<Case>,
}

/// One row of `runs.csv`, and the regret in each tick.
#[derive(Serialize)]
pub struct Run {
    pub seed: u64,
    pub found: bool,
    /// The run's full length if it never found the peak.
    pub ticks_to_peak: Tick,
    pub final_regret: f64,
    pub mean_regret: f64,
    pub regret_after_60: Option<f64>,
    pub rmse: Option<f64>,
    pub central_rmse: Option<f64>,
    pub coverage: Option<f64>,
    pub confidence: f64,
    pub bytes_per_broadcast: f64,
    pub closest_approach: Option<f64>,
    pub wall_contacts: u64,
    /// Of the final answer, by the measure of the goal.
    pub loss: f64,
    pub stranded: usize,
    #[serde(skip)]
    goal: GoalKind,
    #[serde(skip)]
    pub regret: Vec<f64>,
    /// For each bin of confidence: its ticks, the sum of their confidences, and how many were right.
    #[serde(skip)]
    claims: [[f64; 3]; CONFIDENCE_BINS],
}

impl Run {
    pub(super) fn new(seed: u64, goal: GoalKind, trial: Trial) -> Self {
        let Trial { tally, regret, confidence, loss, accuracy, central } = trial;
        // The loss of any other answer is known only at the last tick.
        let losses = if goal.is_one_place() { &regret[..] } else { &[loss] };
        let mut claims = [[0.0; 3]; CONFIDENCE_BINS];
        for (&confidence, &loss) in confidence[confidence.len() - losses.len()..].iter().zip(losses) {
            let [ticks, claimed, found] =
                &mut claims[((confidence * CONFIDENCE_BINS as f64) as usize).min(CONFIDENCE_BINS - 1)];
            *ticks += 1.0;
            *claimed += confidence;
            *found += f64::from(loss <= TOLERANCE);
        }
        Self {
            seed,
            found: loss <= TOLERANCE,
            ticks_to_peak: tally.ticks_to_peak.unwrap_or(regret.len() as Tick),
            final_regret: regret.last().copied().unwrap_or(1.0),
            mean_regret: tally.mean_regret,
            regret_after_60: regret.get(SETTLED..).and_then(mean),
            rmse: accuracy.map(|accuracy| accuracy.rmse),
            central_rmse: central.map(|accuracy| accuracy.rmse),
            coverage: accuracy.map(|accuracy| accuracy.coverage),
            confidence: confidence.last().copied().unwrap_or(0.0),
            bytes_per_broadcast: tally.radio.bytes as f64 / tally.radio.broadcasts.max(1) as f64,
            closest_approach: tally.closest_approach,
            wall_contacts: tally.wall_contacts,
            loss,
            stranded: tally.stranded,
            goal,
            regret,
            claims,
        }
    }
}

/// One strategy at one value of each swept key. Statistics are means over seeds, unless said otherwise.
#[derive(Serialize)]
pub struct Case {
    pub strategy: String,
    /// Of the first swept key, and of all of them.
    pub value: Option<toml::Value>,
    pub values: Vec<toml::Value>,
    pub runs: usize,
    pub found: usize,
    pub found_share: Statistic,
    /// The median.
    pub ticks_to_peak: Option<Statistic>,
    pub mean_regret: Option<Statistic>,
    pub regret_after_60: Option<Statistic>,
    /// Mean regret over that of the first strategy, paired by seed.
    pub regret_ratio: Option<Statistic>,
    pub rmse: Option<Statistic>,
    pub central_rmse: Option<Statistic>,
    pub coverage: Option<Statistic>,
    /// At the last tick.
    pub confidence: Option<Statistic>,
    /// Over all ticks, the mean gap between the confidence claimed and how often the swarm then was right.
    pub calibration_error: f64,
    pub calibration: Vec<Claim>,
    pub loss: Option<Statistic>,
    /// Loss over that of the first strategy, paired by seed.
    pub loss_ratio: Option<Statistic>,
    pub goal: GoalKind,
    /// Runs that ended with the right answer and no vehicle stranded.
    pub success_share: Statistic,
    /// Absent unless the vehicles must come home.
    pub stranded: Option<Statistic>,
    /// Absent unless the scenario speaks of seconds.
    pub tick_seconds: Option<f64>,
    pub minutes_to_peak: Option<Statistic>,
}

/// The ticks in one bin of confidence.
#[derive(Serialize)]
pub struct Claim {
    pub ticks: u64,
    pub confidence: f64,
    pub found_share: f64,
}

impl Case {
    pub(super) fn new(
        strategy: String,
        values: Vec<toml::Value>,
        plan: &Plan,
        tick_seconds: Option<f64>,
        runs: &[Run],
        first: Option<&[Run]>,
    ) -> Self {
        let mean_of = |measure: fn(&Run) -> Option<f64>| {
            Statistic::of(&runs.iter().filter_map(measure).collect::<Vec<_>>(), mean)
        };
        let ratio_to = |first: &[Run], measure: fn(&Run) -> f64| {
            let pairs: Vec<_> = runs.iter().zip(first).map(|(a, b)| [measure(a), measure(b)]).collect();
            let total = |pairs: &[[f64; 2]], side: usize| pairs.iter().map(|pair| pair[side]).sum::<f64>();
            Statistic::of(&pairs, |pairs| Some(total(pairs, 0) / total(pairs, 1)))
        };
        let claim = |bin: usize| {
            let [ticks, claimed, found] =
                [0, 1, 2].map(|part| runs.iter().map(|run| run.claims[bin][part]).sum::<f64>());
            (ticks > 0.0).then(|| Claim {
                ticks: ticks as u64,
                confidence: claimed / ticks,
                found_share: found / ticks,
            })
        };
        let calibration: Vec<_> = (0..CONFIDENCE_BINS).filter_map(claim).collect();
        let gaps =
            calibration.iter().map(|claim| claim.ticks as f64 * (claim.confidence - claim.found_share).abs());
        let found = runs.iter().filter(|run| run.found).count();
        let times: Vec<_> = runs.iter().map(|run| run.ticks_to_peak as f64).collect();
        let successes = runs.iter().filter(|run| run.found && run.stranded == 0).count();
        let minutes = |seconds: f64| {
            Statistic::of(&times, |times| Some(median(times.iter().copied())? * seconds / 60.0))
        };
        Self {
            strategy,
            value: values.first().cloned(),
            values,
            runs: runs.len(),
            found,
            found_share: Statistic::share(found, runs.len()),
            ticks_to_peak: Statistic::of(&times, |times| median(times.iter().copied())),
            mean_regret: mean_of(|run| Some(run.mean_regret)),
            regret_after_60: mean_of(|run| run.regret_after_60),
            regret_ratio: first.and_then(|first| ratio_to(first, |run| run.mean_regret)),
            rmse: mean_of(|run| run.rmse),
            central_rmse: mean_of(|run| run.central_rmse),
            coverage: mean_of(|run| run.coverage),
            confidence: mean_of(|run| Some(run.confidence)),
            calibration_error: gaps.sum::<f64>()
                / calibration.iter().map(|claim| claim.ticks as f64).sum::<f64>(),
            calibration,
            loss: mean_of(|run| Some(run.loss)),
            loss_ratio: first.and_then(|first| ratio_to(first, |run| run.loss)),
            goal: runs[0].goal,
            success_share: Statistic::share(successes, runs.len()),
            stranded: plan
                .setup
                .craft
                .and_then(|craft| craft.home)
                .and(mean_of(|run| Some(run.stranded as f64))),
            tick_seconds,
            minutes_to_peak: tick_seconds.and_then(minutes),
        }
    }

    /// The values of the swept keys, as they were typed.
    pub(super) fn value_texts(&self) -> impl Iterator<Item = String> {
        self.values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}
