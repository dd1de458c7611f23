//! The built-in award `navigation`: how well a swarm does with the parameters of `seek` that a response sets.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use peakflock_core::{InvalidSetting, Result, Tick, random::stream};
use peakflock_learn::{Award, AwardError, Interval, Lattice, Problem};
use peakflock_sim::{FieldKind, Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_swarm::{Policy, StrategyName};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{Settings, scenario::Loaded, settings::Identity};

/// The conditions that are learnt by default: the radio's loss, and the ticks allowed.
const CONDITIONS: [Interval; Policy::OBSERVATIONS] = [Interval(0.0, 0.9), Interval(60.0, 240.0)];
const SAMPLES: usize = 3;
const EVALUATIONS: u64 = 48;
const MISSIONS: u32 = 6;
const MAX_MISSIONS: u32 = 10_000;

/// The missions to train on, as data that a worker on another machine can use.
#[derive(Clone, Serialize, Deserialize)]
pub struct Training {
    scenario: Box<Scenario>,
    files: Arc<SiteFiles>,
    pub(super) missions: u32,
    /// That of the user's scenario, if there is one. Workers have no use for it.
    #[serde(skip)]
    pub(super) identity: Option<Identity>,
}

impl Training {
    /// `scenario` and `missions` are the keys of the `problem` file's `[award]` table.
    pub(crate) fn read(
        problem: &Settings,
        scenario: Option<&Path>,
        missions: Option<u32>,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let missions = missions.unwrap_or(MISSIONS);
        if !(1..=MAX_MISSIONS).contains(&missions) {
            return Err(problem.invalid("award.missions", format_args!("must be from 1 to {MAX_MISSIONS}")));
        }
        let (scenario, files, identity) = match scenario {
            Some(path) => {
                let settings = Settings::read(problem.resolve("award.scenario", path))?;
                inputs.extend(settings.files());
                let Loaded { scenario, files, .. } = Loaded::read(&settings)?;
                Site::new(&scenario, files.clone()).map_err(|invalid| settings.explain(invalid))?;
                (scenario, files, Some(settings.identity()?))
            }
            None => (usual_scenario(), SiteFiles::default(), None),
        };
        Ok(Self { scenario: Box::new(scenario), files: Arc::new(files), missions, identity })
    }

    /// The bounds, samples, budget and baseline that the award brings.
    pub(crate) fn problem(&self) -> Problem {
        let conditions = Lattice { bounds: CONDITIONS.into(), samples: vec![SAMPLES; Policy::OBSERVATIONS] };
        Problem {
            evaluations: EVALUATIONS,
            baseline: Some(self.scenario.navigation.as_response().into()),
            ..Problem::new(conditions, vec![Interval(0.0, 1.0); Policy::RESPONSES])
        }
    }

    /// Refuses bounds that no mission could have.
    pub(crate) fn check(problem: &Problem, settings: &Settings) -> Result<()> {
        let bounds = &problem.observation.bounds;
        for corner in [[bounds[0].0, bounds[1].0], [bounds[0].1, bounds[1].1]] {
            under(&Scenario::default(), &corner).check().map_err(|invalid| {
                settings.invalid(
                    "observation.bounds",
                    format_args!("are those of radio.loss and of ticks; {invalid}"),
                )
            })?;
        }
        if problem.response.iter().any(|&Interval(low, high)| low < 0.0 || high > 1.0) {
            return Err(
                settings.invalid("response.bounds", "must lie between 0 and 1 for the award navigation")
            );
        }
        Ok(())
    }

    pub(crate) fn open(&self) -> Result<Rehearsal> {
        let site = Site::new(&self.scenario, (*self.files).clone())?;
        Ok(Rehearsal { scenario: (*self.scenario).clone(), site, missions: self.missions })
    }
}

fn usual_scenario() -> Scenario {
    let mut scenario = Scenario::default();
    scenario.field.kind = Some(FieldKind::DriftingPeaks);
    scenario
}

fn under(scenario: &Scenario, conditions: &[f64]) -> Scenario {
    let mut scenario = scenario.clone();
    scenario.radio.loss = conditions[0];
    scenario.set_tick_count(conditions[1].round() as Tick);
    scenario.swarm.strategy = Some(StrategyName::Seek);
    scenario
}

/// Minus the mean regret, over missions whose fields are the same for every response of one call.
pub(crate) struct Rehearsal {
    scenario: Scenario,
    site: Site,
    missions: u32,
}

impl Rehearsal {
    fn mean_regret(&self, conditions: &[f64], response: &[f64], seed: u64) -> Result<f64, InvalidSetting> {
        let mut scenario = under(&self.scenario, conditions);
        scenario.navigation = scenario.navigation.with_response(response);
        let (mut seeds, mut total) = (stream(seed, "missions", &[]), 0.0);
        for _ in 0..self.missions {
            scenario.seed = seeds.random();
            let simulation = Simulation::new(&scenario.plan(&self.site, None)?, Threads::One);
            total += simulation.map(|record| record.score.regret).sum::<f64>() / scenario.ticks as f64;
        }
        Ok(total / f64::from(self.missions))
    }
}

impl Award for Rehearsal {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        for (response, award) in responses.chunks(Policy::RESPONSES).zip(awards) {
            *award = -self
                .mean_regret(observation, response, seed)
                .map_err(|invalid| AwardError(invalid.to_string()))?;
        }
        Ok(())
    }
}
