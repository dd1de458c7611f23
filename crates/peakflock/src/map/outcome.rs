//! A finished map, and its files.

use peakflock_core::{Maps, Peak, Result, bad_input};
use peakflock_view::map_report;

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
    let survey = job.survey();
    let goal = job.scenario.goal;
    let maps = survey.maps(&job.grid(&survey), &job.region, &goal);
    let Some((place, belief)) = survey.peak(&maps, &job.region, goal.goal(job.region.bounds).sign()) else {
        return Err(bad_input("the fence and the no-go zones leave nothing of the area to map"));
    };
    let summary = Summary::new(job, &survey, &maps, place, belief);
    Ok(Outcome { summary, maps, peak: Peak::new(place, belief.mean) })
}

impl Outcome {
    /// Writes the maps, the peak, the report and the summary.
    pub fn write(&self, job: &Job, folder: &Folder) -> Result<()> {
        export::maps(folder, &job.frame, &job.region, job.scenario.goal, &self.maps)?;
        export::peaks(folder, &job.frame, &[("estimate", self.peak)])?;
        let samples = job.positions.iter().zip(&job.samples.values).map(|(&at, &value)| Peak::new(at, value));
        let facts = self.summary.facts(job);
        export::report(
            folder,
            &map_report(&job.backdrop(), facts, &self.maps, &samples.collect::<Vec<_>>(), self.peak),
        )?;
        folder.finish(&self.summary)
    }
}
