//! A finished map, and its files.

use peakflock_core::{Maps, Peak, Result, bad_input};
use peakflock_geo::Sheet;
use peakflock_view::{Page, map_report};

use super::{Job, Summary};
use crate::{Folder, export};

pub struct Outcome {
    pub summary: Summary,
    /// Like `peak`, in the job's local frame.
    pub maps: Maps,
    pub peak: Peak,
}

/// Learns a model from the readings, and maps the field with it.
pub fn map(job: &Job) -> Result<Outcome> {
    map_watched(job, |_| Ok(()))
}

/// The model, the maps, the peak and the summary.
pub const STEPS: u64 = 4;

/// The same, with an `observer` that hears how many of the [`STEPS`] are done. Its error stops the rest.
pub fn map_watched(job: &Job, mut observer: impl FnMut(u64) -> Result<()>) -> Result<Outcome> {
    observer(0)?;
    let survey = job.survey();
    observer(1)?;
    let goal = job.scenario.goal;
    let maps = survey.maps(&job.grid(&survey), &job.region, &goal);
    observer(2)?;
    let Some((place, belief)) = survey.peak(&maps, &job.region, goal.goal(job.region.bounds).sign()) else {
        return Err(bad_input("the fence and the no-go zones leave nothing of the area to map"));
    };
    observer(3)?;
    let summary = Summary::new(job, &survey, &maps, place, belief);
    observer(STEPS)?;
    Ok(Outcome { summary, maps, peak: Peak::new(place, belief.mean) })
}

impl Outcome {
    /// Writes the maps, the peak, the report and the summary.
    pub fn write(&self, job: &Job, folder: &Folder) -> Result<()> {
        export::maps(folder, &job.frame, &job.region, job.scenario.goal, &self.maps)?;
        export::peaks(folder, &job.frame, &[("estimate", self.peak)])?;
        export::report(folder, &self.report(job))?;
        folder.finish(&self.summary)
    }

    /// The maps in the readings' own coordinates.
    pub fn sheet<'a>(&self, job: &'a Job) -> Sheet<'a> {
        Sheet::new(&job.frame, &job.region, &self.maps)
    }

    pub fn report(&self, job: &Job) -> Page {
        let samples = job.positions.iter().zip(&job.samples.values).map(|(&at, &value)| Peak::new(at, value));
        map_report(
            &job.backdrop(),
            self.summary.facts(job),
            &self.maps,
            &samples.collect::<Vec<_>>(),
            self.peak,
        )
    }
}
