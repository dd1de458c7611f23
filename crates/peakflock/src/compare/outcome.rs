//! What is measured of each run, and of each strategy over its runs.

use peakflock_core::{Tick, median};
use peakflock_sim::Trial;
use peakflock_swarm::Strategy;
use peakflock_world::FOUND_REGRET;
use serde::Serialize;

use super::statistics::{Estimate, mean};

/// By this tick a default swarm has crossed its region, so later regret is about keeping up and not about travel.
const SETTLED: usize = 60;
const CONFIDENCE_BINS: usize = 10;

#[derive(Serialize)]
pub(super) struct Run {
    pub(super) seed: u64,
    pub(super) found: bool,
    /// The run's full length if it never found the peak.
    pub(super) ticks_to_peak: Tick,
    final_regret: f64,
    pub(super) mean_regret: f64,
    regret_after_60: Option<f64>,
    pub(super) rmse: Option<f64>,
    central_rmse: Option<f64>,
    coverage: Option<f64>,
    confidence: f64,
    bytes_per_broadcast: f64,
    closest_approach: Option<f64>,
    wall_contacts: u64,
    #[serde(skip)]
    pub(super) regret: Vec<f64>,
    /// For each bin of confidence: its ticks, the sum of their confidences, and how many had the peak.
    #[serde(skip)]
    claims: [[f64; 3]; CONFIDENCE_BINS],
}

impl Run {
    pub(super) fn new(seed: u64, Trial { tally, regret, confidence, accuracy, central }: Trial) -> Self {
        let mut claims = [[0.0; 3]; CONFIDENCE_BINS];
        for (&confidence, &regret) in confidence.iter().zip(&regret) {
            let [ticks, claimed, found] =
                &mut claims[((confidence * CONFIDENCE_BINS as f64) as usize).min(CONFIDENCE_BINS - 1)];
            *ticks += 1.0;
            *claimed += confidence;
            *found += f64::from(regret <= FOUND_REGRET);
        }
        Self {
            seed,
            found: tally.ticks_to_peak.is_some(),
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
            regret,
            claims,
        }
    }
}

/// One strategy at one value of the swept key. Estimates are means over seeds, unless said otherwise.
#[derive(Serialize)]
pub(super) struct Case {
    pub(super) strategy: Strategy,
    pub(super) value: Option<toml::Value>,
    pub(super) runs: usize,
    pub(super) found: usize,
    pub(super) found_share: Estimate,
    /// The median.
    pub(super) ticks_to_peak: Option<Estimate>,
    pub(super) mean_regret: Option<Estimate>,
    pub(super) regret_after_60: Option<Estimate>,
    /// Mean regret over that of the first strategy, paired by seed.
    pub(super) regret_ratio: Option<Estimate>,
    pub(super) rmse: Option<Estimate>,
    pub(super) central_rmse: Option<Estimate>,
    pub(super) coverage: Option<Estimate>,
    /// At the last tick.
    pub(super) confidence: Option<Estimate>,
    /// Over all ticks, the mean gap between the confidence claimed and how often the swarm then had the peak.
    pub(super) calibration_error: f64,
    calibration: Vec<Claim>,
}

#[derive(Serialize)]
struct Claim {
    ticks: u64,
    confidence: f64,
    found_share: f64,
}

impl Case {
    pub(super) fn new(
        strategy: Strategy,
        value: Option<toml::Value>,
        runs: &[Run],
        first: Option<&[Run]>,
    ) -> Self {
        let mean_of = |measure: fn(&Run) -> Option<f64>| {
            Estimate::of(&runs.iter().filter_map(measure).collect::<Vec<_>>(), mean)
        };
        let ratio_to = |first: &[Run]| {
            let pairs: Vec<_> = runs.iter().zip(first).map(|(a, b)| [a.mean_regret, b.mean_regret]).collect();
            let total = |pairs: &[[f64; 2]], side: usize| pairs.iter().map(|pair| pair[side]).sum::<f64>();
            Estimate::of(&pairs, |pairs| Some(total(pairs, 0) / total(pairs, 1)))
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
        Self {
            strategy,
            value,
            runs: runs.len(),
            found,
            found_share: Estimate::share(found, runs.len()),
            ticks_to_peak: Estimate::of(&times, |times| median(times.iter().copied())),
            mean_regret: mean_of(|run| Some(run.mean_regret)),
            regret_after_60: mean_of(|run| run.regret_after_60),
            regret_ratio: first.and_then(ratio_to),
            rmse: mean_of(|run| run.rmse),
            central_rmse: mean_of(|run| run.central_rmse),
            coverage: mean_of(|run| run.coverage),
            confidence: mean_of(|run| Some(run.confidence)),
            calibration_error: gaps.sum::<f64>()
                / calibration.iter().map(|claim| claim.ticks as f64).sum::<f64>(),
            calibration,
        }
    }

    /// The value of the swept key, as it was typed.
    pub(super) fn value_text(&self) -> Option<String> {
        self.value.as_ref().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}
