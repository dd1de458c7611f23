//! From settings to a mission that can run.

use std::fmt::{self, Display};

use peakflock_core::Result;
use peakflock_geo::Frame;
use peakflock_sim::{Plan, Scenario, Site, Trial};
use peakflock_swarm::{Policy, Strategy, StrategyName};

use crate::{Settings, scenario::Loaded};

/// A strategy, with the name that results give it.
#[derive(Clone, Debug)]
pub enum NamedStrategy {
    BuiltIn(StrategyName),
    /// Its agents relay each other's readings unless `swarm.relay` is false.
    Own(String, Box<dyn Strategy>),
}

impl Display for NamedStrategy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(name) => name.fmt(out),
            Self::Own(name, _) => name.fmt(out),
        }
    }
}

/// A scenario that is checked, with its files read.
pub struct Job {
    /// In the local frame, which is in metres if the field's coordinates are degrees.
    pub plan: Plan,
    pub frame: Frame,
    /// What the field is a field of, with its units.
    pub quantity: String,
    /// The name of the built-in field, or of the file.
    pub field_name: String,
    pub(crate) strategy_name: String,
    pub(crate) scenario: Scenario,
    pub settings: Settings,
    site: Site,
    policy: Option<Policy>,
}

impl Job {
    pub fn new(settings: Settings) -> Result<Self> {
        Self::read(settings, false)
    }

    /// With `is_flown`, the plan is for real vehicles.
    pub(crate) fn read(settings: Settings, is_flown: bool) -> Result<Self> {
        let Loaded { mut scenario, files, frame, quantity, policy } = Loaded::read(&settings)?;
        scenario.is_flown = is_flown;
        let explain = |invalid| settings.explain(invalid);
        let site = Site::new(&scenario, files).map_err(explain)?;
        let plan = scenario.plan(&site, policy.as_ref()).map_err(explain)?;
        let file_name = scenario.field.path.as_ref().and_then(|path| path.file_name());
        let field_name =
            file_name.map_or(scenario.field_kind().to_string(), |name| name.display().to_string());
        let strategy_name = scenario.strategy().to_string();
        Ok(Self { plan, frame, quantity, field_name, strategy_name, scenario, settings, site, policy })
    }

    /// Replaces `swarm.strategy`.
    pub fn with_strategy(self, strategy: &NamedStrategy) -> Result<Self> {
        Ok(Self { plan: self.replan(strategy, 0)?, strategy_name: strategy.to_string(), ..self })
    }

    /// The plan for another mission in the same place, some seeds on.
    pub(crate) fn replan(&self, strategy: &NamedStrategy, seeds_on: u32) -> Result<Plan> {
        let (name, own_strategy) = match strategy {
            NamedStrategy::BuiltIn(name) => (*name, None),
            NamedStrategy::Own(_, strategy) => (StrategyName::default(), Some(strategy.clone())),
        };
        let mut scenario = self.scenario.clone();
        scenario.swarm.strategy = Some(name);
        scenario.seed += u64::from(seeds_on);
        let plan = scenario
            .plan(&self.site, self.policy.as_ref())
            .map_err(|invalid| self.settings.explain(invalid))?;
        Ok(Plan { own_strategy, ..plan })
    }

    /// One run of a comparison, on this thread. `check` is called after each tick, and its error stops the run.
    pub fn trial(
        &self,
        strategy: &NamedStrategy,
        seeds_on: u32,
        check: impl Fn() -> Result<()>,
    ) -> Result<Trial> {
        Trial::watched(&self.replan(strategy, seeds_on)?, check)
    }

    pub fn title(&self) -> String {
        let Scenario { swarm, seed, .. } = &self.scenario;
        format!("{}: {} agents, {}, seed {seed}", self.field_name, swarm.agents, self.strategy_name)
    }

    pub(super) fn backdrop(&self) -> peakflock_view::Backdrop {
        crate::export::backdrop(&self.title(), &self.quantity, &self.plan.setup.region, &self.frame)
            .with_goal(self.scenario.goal)
            .in_units_of(self.metres_per_unit())
            .with_clock(self.scenario.clock())
    }

    /// The metres in one unit of the local frame, if that is known. For craft, a plain unit counts as one.
    pub(crate) fn metres_per_unit(&self) -> Option<f64> {
        let is_metric = self.frame.is_lon_lat() || self.scenario.has_craft();
        self.frame.crs().metres_per_unit().filter(|_| !self.frame.is_lon_lat()).or(is_metric.then_some(1.0))
    }
}
