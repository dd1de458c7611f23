//! A rehearsal's tracks as `.plan` files, for vehicles that have no computer on board.

use std::path::{Path, PathBuf};

use peakflock_core::{AgentId, Result, Vec2, bad_input};
use peakflock_geo::{Earth, FlightPlan};

use super::Job;
use crate::folder::write_whole;

pub struct Plans<'a> {
    plan: FlightPlan<'a>,
    folder: PathBuf,
}

impl<'a> Plans<'a> {
    /// Checks before the run that its tracks can be flown and stored. A vehicle that flies needs an `altitude` in metres.
    pub fn new(job: &'a Job, folder: &Path, altitude: Option<f64>, force: bool) -> Result<Self> {
        let region = &job.plan.mission.region;
        let earth = Earth::new(&job.frame, job.plan.mission.start)
            .map_err(|error| bad_input(format!("--plans: {error}")))?;
        let needs = "is needed for --plans: the most that a vehicle may go, in metres a second";
        let speed = job.scenario.vehicle.speed.ok_or_else(|| job.settings.invalid("vehicle.speed", needs))?;
        let plan = FlightPlan {
            earth,
            kept_to: region.inset(job.plan.mission.craft.map_or(0.0, |craft| craft.margin)),
            region,
            metres_per_unit: job.metres_per_unit().unwrap_or(1.0),
            metres_per_second: speed,
            altitude,
        };
        let plans = Self { plan, folder: folder.into() };
        if let Some(old) =
            (0..job.plan.setup.agents).map(|id| plans.file(id)).find(|file| file.exists() && !force)
        {
            return Err(bad_input(format!(
                "{} exists; choose another --plans, or pass --force",
                old.display()
            )));
        }
        std::fs::create_dir_all(folder)
            .map_err(|error| bad_input(format!("cannot make {}: {error}", folder.display())))?;
        Ok(plans)
    }

    pub fn write(&self, tracks: &[(AgentId, Vec<Vec2>)]) -> Result<()> {
        let mut has_fences = true;
        for (id, track) in tracks {
            let (plan, has_fence) =
                self.plan.of(track).map_err(|error| bad_input(format!("vehicle {id}: {error}")))?;
            write_whole(&self.file(*id), |file| Ok(serde_json::to_writer_pretty(file, &plan)?))?;
            has_fences &= has_fence;
        }
        if !has_fences {
            tracing::warn!(
                "the fence has too many corners for an autopilot, so the plans have none; draw a simpler one"
            );
        }
        Ok(())
    }

    fn file(&self, id: AgentId) -> PathBuf {
        self.folder.join(format!("vehicle-{id}.plan"))
    }
}
