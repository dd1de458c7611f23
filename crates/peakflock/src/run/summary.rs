//! The outcome of a run: as JSON, in plain words, and as the report's headline figures.

use std::fmt::{self, Display};

use peakflock_cluster::field_server::Transport;
use peakflock_core::{
    AgentId, Counts, Maps, Peak, Tick,
    figures::{beside, figure, period, place},
};
use peakflock_goal::{GoalKind, TOLERANCE};
use peakflock_view::Facts;
use peakflock_world::{Accuracy, RadioCounts, World};
use serde::Serialize;

use super::Job;
use crate::{Findings, findings::best_place};

const FORMAT: u32 = 1;

/// What `summary.json` holds, as the manual describes it. Positions are in the field's own coordinates.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub field: String,
    pub strategy: String,
    pub seed: u64,
    pub ticks: Tick,
    pub agents: usize,
    pub agents_finished: usize,
    pub truth: Option<Peak>,
    pub estimate: Option<Peak>,
    pub confidence: f64,
    /// From the estimate to the truth, in the local frame.
    pub distance: Option<f64>,
    pub regret: f64,
    pub mean_regret: f64,
    pub ticks_to_peak: Option<Tick>,
    pub rmse: Option<f64>,
    pub coverage: Option<f64>,
    pub closest_approach: Option<f64>,
    pub wall_contacts: u64,
    pub radio: RadioCounts,
    pub faults: FaultCounts,
    pub readings: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<Transport>,
    pub digest: String,
    /// How wrong the final answer to the goal is: right up to 0.1, and useless at 1.
    pub loss: f64,
    #[serde(flatten)]
    pub findings: Findings,
    /// Vehicles that were not home when their battery or the mission ran out.
    pub stranded: usize,
    /// Absent unless the scenario speaks of seconds.
    pub tick_seconds: Option<f64>,
    pub seconds_to_peak: Option<f64>,
    #[serde(skip)]
    style: Style,
}

#[derive(Serialize)]
pub struct FaultCounts {
    pub crashes: u64,
    pub restarts: u64,
    pub stuck_readings: u64,
    pub spiked_readings: u64,
    pub unanswered_ticks: u64,
    pub silent_agents: Vec<AgentId>,
    pub missing_agents: Vec<AgentId>,
}

/// How to print numbers so that they are as fine as the region and the field call for.
struct Style {
    goal: GoalKind,
    is_lon_lat: bool,
    metres_per_unit: Option<f64>,
    /// Whether the vehicles must come home.
    returns: bool,
    /// The region's size, in the local frame and in the file's coordinates.
    scale: f64,
    extent: f64,
    field_range: f64,
}

impl Summary {
    pub(super) fn new(
        job: &Job,
        world: &World,
        maps: Option<&Maps>,
        accuracy: Option<Accuracy>,
        transport: Option<Transport>,
    ) -> Self {
        let frame = &job.frame;
        let setup = world.setup();
        let clock = job.scenario.clock();
        let tally = world.tally();
        let truth = tally.score.map(|score| score.truth);
        let estimate = tally.score.and_then(|score| score.estimate).map(|(_, peak)| peak);
        let in_file = |peak: Peak| Peak::new(frame.to_file(peak.position()), peak.value);
        let admitted: Vec<_> = world.admitted().collect();
        let total = |count: fn(&Counts) -> u64| {
            tally.answering.iter().fold(0_u64, |sum, (_, counts)| sum.saturating_add(count(counts)))
        };
        Self {
            format: FORMAT,
            field: job.field_name.clone(),
            strategy: job.strategy_name.clone(),
            seed: setup.seed,
            ticks: world.tick(),
            agents: admitted.len(),
            agents_finished: tally.answering.len(),
            truth: truth.map(in_file),
            estimate: estimate.map(in_file),
            confidence: tally.score.map_or(0.0, |score| score.confidence),
            distance: truth.zip(estimate).map(|(a, b)| (a.position() - b.position()).norm()),
            regret: tally.score.map_or(1.0, |score| score.regret),
            mean_regret: tally.mean_regret,
            ticks_to_peak: tally.ticks_to_peak,
            rmse: accuracy.map(|accuracy| accuracy.rmse),
            coverage: accuracy.map(|accuracy| accuracy.coverage),
            closest_approach: tally.closest_approach,
            wall_contacts: tally.wall_contacts,
            radio: tally.radio,
            faults: FaultCounts {
                crashes: tally.crashes,
                restarts: tally.restarts,
                stuck_readings: tally.sensors.stuck,
                spiked_readings: tally.sensors.spiked,
                unanswered_ticks: tally.unanswered,
                silent_agents: tally.silent_agents.iter().copied().collect(),
                missing_agents: (0..setup.agents).filter(|id| admitted.binary_search(id).is_err()).collect(),
            },
            readings: Counts {
                used: total(|counts| counts.used),
                repeated: total(|counts| counts.repeated),
                expired: total(|counts| counts.expired),
                distrusted: total(|counts| counts.distrusted),
                malformed: total(|counts| counts.malformed),
            },
            transport,
            digest: tally.digest(),
            loss: peakflock_sim::loss(&job.scenario.goal, world, maps),
            findings: maps.map(|maps| Findings::new(&job.backdrop(), frame, maps)).unwrap_or_default(),
            stranded: tally.stranded,
            tick_seconds: clock,
            seconds_to_peak: tally.ticks_to_peak.zip(clock).map(|(tick, seconds)| tick as f64 * seconds),
            style: Style {
                goal: job.scenario.goal.kind,
                is_lon_lat: frame.is_lon_lat(),
                metres_per_unit: job.metres_per_unit(),
                returns: setup.craft.is_some_and(|craft| craft.home.is_some()),
                scale: setup.region.bounds.scale(),
                extent: frame.file_bounds(setup.region.bounds).scale(),
                field_range: world.field_range(),
            },
        }
    }

    pub(super) fn facts(&self) -> Facts {
        let or_none = |text: Option<String>| text.unwrap_or_else(|| "none".to_owned());
        let best = best_place(self.style.goal);
        let [estimated, true_one] = ["Estimated", "True"].map(|which| format!("{which} {best}"));
        let facts = [
            (estimated.as_str(), or_none(self.estimate.map(|peak| self.style.peak(peak)))),
            ("Confidence", percent(self.confidence)),
            (true_one.as_str(), or_none(self.truth.map(|peak| self.style.peak(peak)))),
            match self.seconds_to_peak {
                Some(seconds) => ("Found after", period(seconds)),
                None => {
                    ("Found at tick", self.ticks_to_peak.map_or("never".to_owned(), |tick| tick.to_string()))
                }
            },
            ("Mean regret", format!("{:.3}", self.mean_regret)),
            ("Map error", or_none(self.rmse.map(figure))),
            ("Agents finished", format!("{} of {}", self.agents_finished, self.agents)),
        ];
        let mut facts: Facts = facts.map(|(label, text)| (label.to_owned(), text)).into();
        if self.findings.words.is_some() {
            facts.splice(3..5, [("Loss of the answer".to_owned(), format!("{:.3}", self.loss))]);
        }
        if self.style.returns {
            facts.push((
                "Vehicles home".to_owned(),
                format!("{} of {}", self.agents - self.stranded, self.agents),
            ));
        }
        facts
    }

    /// How the vehicles ended, if they had to come home.
    fn homecoming(&self) -> Option<String> {
        let ending = match self.stranded {
            0 => "Every vehicle came home".to_owned(),
            stranded => format!("{stranded} of {} vehicles did not get home in time", self.agents),
        };
        let in_metres = |gap: f64| format!("{:.1} m", gap * self.style.metres_per_unit.unwrap_or(1.0));
        let closest =
            self.closest_approach.map(|gap| format!("; the closest two came within {}", in_metres(gap)));
        self.style.returns.then(|| format!("{ending}{}.", closest.unwrap_or_default()))
    }

    /// A sentence for each kind of thing that went wrong.
    fn troubles(&self) -> Vec<String> {
        let faults = &self.faults;
        let radio = &self.radio;
        let spoilt = faults.stuck_readings + faults.spiked_readings;
        let troubles = [
            self.homecoming(),
            (!faults.missing_agents.is_empty())
                .then(|| format!("These agents never came: {}.", listed(&faults.missing_agents))),
            (faults.unanswered_ticks > 0).then(|| {
                let agents = listed(&faults.silent_agents);
                let ticks = faults.unanswered_ticks;
                format!("Silent agents were left out {ticks} times, so the seed alone will not replay this run: {agents}.")
            }),
            (self.agents_finished < self.agents || faults.restarts > 0).then(|| {
                format!("{} of {} agents finished; restarts: {}.", self.agents_finished, self.agents, faults.restarts)
            }),
            (radio.dropped() > 0).then(|| {
                format!("The radio dropped {} of its deliveries.", percent(radio.dropped() as f64 / radio.offered as f64))
            }),
            (spoilt > 0).then(|| format!("Faulty sensors spoilt {spoilt} readings.")),
        ];
        troubles.into_iter().flatten().collect()
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.findings.words {
            Some(words) => {
                let verdict = if self.loss <= TOLERANCE { "right" } else { "wrong" };
                writeln!(out, "{words}\nThe swarm is {} sure that this is right.", percent(self.confidence))?;
                write!(
                    out,
                    "It is {verdict}: its loss on the true field is {:.3}, and up to {TOLERANCE} is right.",
                    self.loss
                )?;
            }
            None => self.write_best_place(out)?,
        }
        self.troubles().iter().try_for_each(|trouble| write!(out, "\n{trouble}"))
    }
}

impl Summary {
    fn write_best_place(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = &self.style;
        let best = best_place(style.goal);
        match self.estimate {
            Some(estimate) => {
                let peak = style.peak(estimate);
                let sure = percent(self.confidence);
                writeln!(out, "The swarm thinks the {best} is {peak}, and is {sure} sure.")?;
            }
            None => writeln!(out, "No agent was left to say where the {best} is.")?,
        }
        if let Some(truth) = self.truth {
            let away = self.distance.map(|distance| format!(", {} away", style.length(distance)));
            writeln!(out, "The true {best} is {}{}.", style.peak(truth), away.unwrap_or_default())?;
        }
        let ticks = self.ticks;
        let shortfall = 100.0 * self.regret;
        let whole = self.tick_seconds.map(|seconds| period(ticks as f64 * seconds));
        match (self.ticks_to_peak, self.seconds_to_peak.map(period), whole) {
            (_, Some(found), Some(whole)) => {
                write!(out, "The swarm had the {best} after {found} of {whole}")?
            }
            (Some(tick), ..) => write!(out, "The swarm had the {best} from tick {tick} of {ticks}")?,
            (None, _, whole) => write!(
                out,
                "The swarm did not have the {best} after {}",
                whole.unwrap_or(format!("{ticks} ticks"))
            )?,
        }
        let side = if style.goal == GoalKind::Minimum { "over the minimum" } else { "under the maximum" };
        write!(out, ": the field at its estimate is {shortfall:.1}% of the range {side}.")
    }
}

impl Style {
    fn length(&self, length: f64) -> String {
        let (per_unit, unit) = match self.metres_per_unit {
            Some(metres) if self.scale * metres > 1e4 => (1e3 / metres, " km"),
            Some(metres) => (metres.recip(), " m"),
            None => (1.0, ""),
        };
        beside(length / per_unit, self.scale / per_unit) + unit
    }

    fn peak(&self, peak: Peak) -> String {
        let axes = if self.is_lon_lat { "longitude, latitude " } else { "" };
        format!("{} at {axes}{}", beside(peak.value, self.field_range), place(peak.position(), self.extent))
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", (100.0 * share).floor())
}

fn listed(agents: &[AgentId]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = agents.iter().take(SHOWN).map(AgentId::to_string).collect();
    let more =
        if agents.len() > SHOWN { format!(" and {} more", agents.len() - SHOWN) } else { String::new() };
    shown.join(", ") + &more
}
