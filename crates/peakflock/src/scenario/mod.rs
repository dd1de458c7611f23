//! From the command line and a scenario file to a plan that can run.

mod files;

use std::path::PathBuf;

use anyhow::Result;
use peakflock_geo::Frame;
use peakflock_sim::{Invalid, Plan, Scenario, Site};
use peakflock_swarm::Policy;

pub(crate) use self::files::{Files, choice};
use crate::{field_file::Choice, options::Overrides, settings::Settings};

/// Where a command gets its scenario.
#[derive(clap::Args, Clone, Default)]
pub(crate) struct Source {
    /// A scenario file; `peakflock init` writes one to start from
    #[arg(value_name = "SCENARIO.toml")]
    pub(crate) scenario: Option<PathBuf>,
    /// A map or a table of samples to use as the true field
    #[arg(long, value_name = "FILE")]
    pub(crate) field: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) choice: Choice,
    #[command(flatten)]
    pub(crate) overrides: Overrides,
}

impl Source {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::load(self.scenario.as_deref(), &self.overrides)?;
        if let Some(path) = &self.field {
            settings.set("field.kind", "file", "--field")?;
            settings.set("field.path", path.to_string_lossy().as_ref(), "--field")?;
        }
        let Choice { variable, level, columns, crs } = &self.choice;
        for (name, value) in [("variable", variable), ("level", level), ("columns", columns), ("crs", crs)] {
            if let Some(value) = value {
                settings.set(&format!("field.{name}"), value.as_str(), &format!("--{name}"))?;
            }
        }
        Ok(settings)
    }

    pub(crate) fn load(&self) -> Result<Loaded> {
        Loaded::new(self.settings()?)
    }
}

/// A scenario with its files read, and everything in the local frame.
pub(crate) struct Loaded {
    pub(crate) plan: Plan,
    pub(crate) frame: Frame,
    /// What the field is a field of, with its units.
    pub(crate) quantity: String,
    /// The name of the built-in field, or of the file.
    pub(crate) field_name: String,
    pub(crate) scenario: Scenario,
    site: Site,
    policy: Option<Policy>,
    settings: Settings,
}

impl Loaded {
    pub(crate) fn new(settings: Settings) -> Result<Self> {
        let Files { scenario, terrain, frame, quantity, policy } = Files::read(&settings)?;
        let site = Site::new(&scenario, terrain).map_err(explained(&settings))?;
        let plan = scenario.plan(&site, policy.as_ref()).map_err(explained(&settings))?;
        let file_name = scenario.field.path.as_ref().and_then(|path| path.file_name());
        let field_name =
            file_name.map_or(scenario.field_kind().to_string(), |name| name.display().to_string());
        Ok(Self { plan, frame, quantity, field_name, scenario, site, policy, settings })
    }

    /// The plan for another mission in the same place.
    pub(crate) fn replan(&self, change: impl FnOnce(&mut Scenario)) -> Result<Plan> {
        let mut scenario = self.scenario.clone();
        change(&mut scenario);
        scenario.plan(&self.site, self.policy.as_ref()).map_err(explained(&self.settings))
    }
}

/// Turns a scenario's fault into an error that points at the file and line.
pub(crate) fn explained(settings: &Settings) -> impl Fn(Invalid) -> anyhow::Error {
    |invalid| settings.invalid(&invalid.key, invalid.reason)
}
