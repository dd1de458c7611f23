//! The observer that gathers what a run's report shows.

use std::sync::{Arc, Mutex};

use peakflock_core::{AgentId, MapRequest, Maps, Result, Tick};
use peakflock_sim::Observer;
use peakflock_view::{Live, Page, Recorder};
use peakflock_world::{Record, World};

use super::{Job, Outcome};

pub struct Reporter {
    /// What the report will show, which a live page can serve meanwhile.
    pub live: Arc<Mutex<Live>>,
}

impl Reporter {
    pub fn new(job: &Job) -> Self {
        Self { live: Live::new(Recorder::new(job.backdrop(), job.plan.setup.clone())) }
    }

    /// The report, once the run is over.
    pub fn finish(&mut self, Outcome { summary, maps, .. }: &Outcome) -> Page {
        let mut live = Live::lock(&self.live);
        maps.iter().for_each(|maps| live.recorder.conclude(maps));
        live.recorder.report(&summary.facts())
    }
}

impl Observer for Reporter {
    fn tick(&mut self, world: &World, record: &Record) -> Result<Option<MapRequest>> {
        let mut live = Live::lock(&self.live);
        let watched = live.watched();
        Ok(live.recorder.record(record, &watched, |grid| world.true_map(grid)))
    }

    fn maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        Live::lock(&self.live).recorder.add_maps(tick, agent, maps);
    }
}
