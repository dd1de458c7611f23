//! The observer that stores a run.

use peakflock_cluster::field_server::{Membership, Write};
use peakflock_core::{AgentId, Error, MapRequest, Maps, Result, Tick, Vec2, failed};
use peakflock_geo::write_tracks;
use peakflock_sim::Observer;
use peakflock_view::{Live, Page};
use peakflock_world::{Record, World};

use super::{Checkpoint, Job, Outcome, Reporter, tracks::Tracks};
use crate::{
    Folder, export,
    folder::{
        names::{CHECKPOINT, PATHS, TRACKS},
        write_whole,
    },
    settings::Identity,
};

/// Writes `tracks.csv` as the run goes, and the rest at [`Writer::finish`].
pub struct Writer<'a> {
    pub reporter: Reporter,
    job: &'a Job,
    pub folder: &'a Folder,
    tracks: Tracks,
    identity: Option<Identity>,
}

impl<'a> Writer<'a> {
    pub fn new(job: &'a Job, folder: &'a Folder, resumed: Option<&Checkpoint>) -> Result<Self> {
        let setup = &job.plan.setup;
        let tracks =
            Tracks::open(&folder.file(TRACKS), setup, &job.frame, resumed.map_or(0, Checkpoint::track_bytes));
        let tracks = tracks.map_err(|error| match resumed {
            Some(_) => folder.cannot_resume(format_args!("{TRACKS}: {error}")),
            None => cannot_write(error),
        })?;
        Ok(Self { reporter: Reporter::new(job), job, folder, tracks, identity: None })
    }

    /// What a field-server's host does to keep a checkpoint.
    pub fn checkpoint(&mut self, world: &World, membership: Membership) -> Result<Write> {
        let identity = self.identity.take().map_or_else(|| self.job.settings.identity(), Ok)?;
        let track_bytes = self.tracks.flush().map_err(cannot_write)?;
        let checkpoint =
            Checkpoint::new(self.identity.insert(identity).clone(), track_bytes, world, membership);
        let path = self.folder.file(CHECKPOINT);
        Ok(Box::new(move || write_whole(&path, |file| Ok(serde_json::to_writer(file, &checkpoint)?))))
    }

    /// Where each agent has been, in the local frame.
    pub fn paths(&self) -> Vec<(AgentId, Vec<Vec2>)> {
        self.tracks.paths()
    }

    /// Gives the report that it wrote.
    pub fn finish(&mut self, outcome: &Outcome) -> Result<Page> {
        let Outcome { summary, maps, score } = outcome;
        let Self { folder, job: Job { frame, plan, scenario, .. }, .. } = *self;
        self.tracks.flush().map_err(cannot_write)?;
        folder.write(PATHS, |file| write_tracks(frame, &self.tracks.paths(), file))?;
        if let Some(maps) = maps {
            export::maps(folder, frame, &plan.setup.region, scenario.goal, maps)?;
        }
        if let Some(score) = score {
            let estimate = score.estimate.map(|(_, peak)| ("estimate", peak));
            let peaks: Vec<_> = estimate.into_iter().chain([("truth", score.truth)]).collect();
            export::peaks(folder, frame, &peaks)?;
        }
        let report = self.reporter.finish(outcome);
        export::report(folder, &report)?;
        Live::lock(&self.reporter.live).outcome = Some(summary.facts());
        folder.finish(summary).map(|()| report)
    }
}

fn cannot_write(error: std::io::Error) -> Error {
    failed(format!("cannot write {TRACKS}: {error}"))
}

impl Observer for Writer<'_> {
    fn tick(&mut self, world: &World, record: &Record) -> Result<Option<MapRequest>> {
        self.tracks.add(record, self.job).map_err(cannot_write)?;
        self.reporter.tick(world, record)
    }

    fn maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        self.reporter.maps(tick, agent, maps);
    }
}
