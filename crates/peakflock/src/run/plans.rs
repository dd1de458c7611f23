//! A rehearsal's tracks as `.plan` files, for vehicles that have no computer on board.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use peakflock_core::{AgentId, Result, Vec2, bad_input};
use peakflock_geo::{Earth, FlightPlan};

use super::Job;
use crate::folder::{is_among, write_whole};

pub struct Plans<'a> {
    plan: FlightPlan<'a>,
    folder: PathBuf,
    /// The plans that are there already.
    old: Vec<PathBuf>,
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
        let cannot = |error| bad_input(format!("cannot keep plans in {}: {error}", folder.display()));
        let files = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(cannot)?;
        let old: Vec<_> = files.flatten().map(|file| file.path()).filter(|file| is_a_plan(file)).collect();
        let inputs = job.settings.files();
        match (old.iter().find(|file| is_among(file, &inputs)), old.first().filter(|_| !force)) {
            (Some(file), _) => {
                Err(bad_input(format!("{} is an input; choose another --plans", file.display())))
            }
            (_, Some(file)) => {
                Err(bad_input(format!("{} exists; choose another --plans, or pass --force", file.display())))
            }
            _ => Ok(Self { plan, folder: folder.into(), old }),
        }
    }

    /// Replaces all the old plans, so that none of a larger fleet is left to be flown by mistake.
    pub fn write(&self, tracks: &[(AgentId, Vec<Vec2>)]) -> Result<()> {
        let of_track = |(id, track): &(AgentId, Vec<Vec2>)| {
            let plan = self.plan.of(track).map_err(|error| bad_input(format!("vehicle {id}: {error}")))?;
            Result::Ok((self.folder.join(format!("vehicle-{id}.plan")), plan))
        };
        let new = tracks.iter().map(of_track).collect::<Result<BTreeMap<_, _>>>()?;
        for (path, (plan, _)) in &new {
            write_whole(path, |file| Ok(serde_json::to_writer_pretty(file, plan)?))?;
        }
        if new.values().any(|(_, has_fence)| !has_fence) {
            tracing::warn!(
                "the fence has too many corners for an autopilot, so the plans have none; draw a simpler one"
            );
        }
        Ok(self.old.iter().filter(|&old| !new.contains_key(old)).try_for_each(fs::remove_file)?)
    }
}

fn is_a_plan(file: &Path) -> bool {
    let number = || file.file_name()?.to_str()?.strip_prefix("vehicle-")?.strip_suffix(".plan");
    number().is_some_and(|number| number.parse::<AgentId>().is_ok())
}
