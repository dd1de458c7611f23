//! The job `run`.

use std::sync::Arc;

use peakflock::{
    JobKind, MapRequest, Maps, Result,
    run::{Job, Observer, Record, Reporter, TrackRow, World, Writer},
};
use peakflock_core::{AgentId, Tick};
use pyo3::prelude::*;

use crate::{
    request::{Destination, Request},
    results::{Columns, Mapped},
    strategy::{Choice, cores_for},
    watch::Watch,
};

/// Keeps the tracks, and passes each tick on to the observer that makes the report.
struct Follower<'a> {
    job: &'a Job,
    watch: &'a Watch,
    tracks: &'a mut Columns,
    reporter: &'a mut dyn Observer,
}

impl Observer for Follower<'_> {
    fn tick(&mut self, world: &World, record: &Record) -> Result<Option<MapRequest>> {
        self.watch.advance(record.tick + 1, world.setup().ticks)?;
        TrackRow::of(record, self.job).for_each(|row| self.tracks.push(row));
        self.reporter.tick(world, record)
    }

    fn maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        self.reporter.maps(tick, agent, maps);
    }
}

#[pyfunction]
pub(crate) fn run(
    request: Request<'_>,
    strategy: Option<Choice>,
    destination: Destination,
    monitor: &Bound<'_, PyAny>,
) -> PyResult<(Mapped, Columns)> {
    let settings = request.settings()?;
    Arc::<Watch>::default().run(monitor, cores_for(&strategy), move |watch| {
        let mut job = Job::new(settings)?;
        if let Some(strategy) = strategy {
            job = job.with_strategy(&strategy.named(watch)?)?;
        }
        let folder = destination.claim(JobKind::Run, job.settings.files())?;
        let mut tracks = Columns::default();
        let mut follow = |reporter: &mut dyn Observer| {
            peakflock::run(&job, &mut Follower { job: &job, watch, tracks: &mut tracks, reporter })
        };
        let (report, outcome) = if let Some(folder) = &folder {
            let mut writer = Writer::new(&job, folder, None)?;
            let outcome = follow(&mut writer)?;
            (writer.finish(&outcome)?, outcome)
        } else {
            let mut reporter = Reporter::new(&job);
            let outcome = follow(&mut reporter)?;
            (reporter.finish(&outcome), outcome)
        };
        Ok((Mapped::new(&outcome.summary, report.to_html(), &job.frame, outcome.sheet(&job)), tracks))
    })
}
