//! Everything that a run shows and writes, whichever way its agents are driven.

use std::time::Duration;

use anyhow::Result;
use peakflock_core::{AgentId, Maps, Tick, codec};
use peakflock_geo::Frame;
use peakflock_view::{AgentState, Moment, Setting, Wanted};
use peakflock_world::{Record, State, World};
use serde::{Deserialize, Serialize};

use super::{
    status::Status,
    summary::Summary,
    tracks::{TRACKS, Tracks},
};
use crate::{
    export,
    failure::bad_input,
    options::Destination,
    output::Results,
    scenario::Loaded,
    view::{REPORT, ViewOptions, Viewer},
};

/// A run between two ticks, from which it can resume.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// A hash of the scenario.
    scenario: String,
    track_bytes: u64,
    world: State,
}

impl Progress {
    /// Whether this is a run of that scenario.
    pub(crate) fn fits(&self, loaded: &Loaded) -> bool {
        self.scenario == fingerprint(loaded)
    }
}

fn fingerprint(loaded: &Loaded) -> String {
    blake3::hash(&codec::encode(&(&loaded.plan.setup, &loaded.plan.mission))).to_string()
}

pub(crate) struct Logbook {
    results: Results,
    viewer: Viewer,
    tracks: Tracks,
    status: Status,
    frame: Frame,
    scenario: String,
    field_name: String,
    strategy: String,
}

impl Logbook {
    /// Claims the folder of results and starts the viewer. Gives the world too, new or resumed.
    pub(crate) fn open(
        loaded: &Loaded,
        destination: &Destination,
        view: &ViewOptions,
        resume: Option<Progress>,
    ) -> Result<(Self, World)> {
        let (setup, mission, frame) = (&loaded.plan.setup, &loaded.plan.mission, loaded.frame.clone());
        let scenario = fingerprint(loaded);
        if resume.as_ref().is_some_and(|progress| !progress.fits(loaded)) {
            return Err(bad_input(
                "the checkpoint is of another scenario; choose another --out, or pass --force",
            ));
        }
        let files: Vec<_> = [TRACKS, REPORT].iter().chain(&export::FILES).copied().collect();
        let results = Results::claim(destination, "run", if resume.is_some() { &[] } else { &files })?;
        let (track_bytes, state) = resume.map(|progress| (progress.track_bytes, progress.world)).unzip();
        let world = World::resume(setup.clone(), state.unwrap_or_default());

        let (field_name, strategy) = (loaded.field_name.clone(), mission.strategy.to_string());
        let title = format!("{field_name}: {} agents, {strategy}, seed {}", setup.agents, setup.seed);
        let setting = Setting::new(&title, &loaded.quantity, &setup.region)
            .located(frame.is_lon_lat(), |point| frame.to_file(point));
        let plan = peakflock_view::Plan {
            ticks: setup.ticks,
            agents: setup.agents,
            range: setup.range,
            changing: world.field_changes(),
        };
        tracing::info!("{title}");
        let viewer = Viewer::start(view, setting, plan)?;
        let tracks = Tracks::open(&results, setup, &frame, track_bytes.unwrap_or(0))?;
        let status = Status::new(setup.ticks);
        Ok((Self { results, viewer, tracks, status, frame, scenario, field_name, strategy }, world))
    }

    pub(crate) fn results(&self) -> &Results {
        &self.results
    }

    /// Takes one tick, and says whose maps the viewer would like through [`Logbook::add_maps`].
    pub(crate) fn record(&mut self, world: &World, record: &Record) -> Result<Option<Wanted>> {
        self.tracks.add(record, &self.frame)?;
        let (score, traces) = (&record.score, record.agents.iter());
        self.status.show(record.tick + 1, || {
            let answering = record.agents.iter().filter(|trace| trace.report.is_some()).count();
            let (done, ticks, sure) = (record.tick + 1, world.setup().ticks, 100.0 * score.confidence);
            format!("tick {done}/{ticks}: {answering} agents, {sure:.0}% sure, regret {:.3}", score.regret)
        });
        let agents: Vec<_> = traces
            .map(|trace| AgentState { id: trace.id, position: trace.pose.position, report: trace.report })
            .collect();
        let moment = Moment {
            tick: record.tick,
            agents: &agents,
            truth: score.truth,
            estimate: score.estimate.map(|(_, peak)| peak),
            regret: score.regret,
            offered: record.offered,
            lost: record.dropped,
        };
        Ok(self.viewer.record(&moment, |grid| world.true_map(grid)))
    }

    pub(crate) fn add_maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        self.viewer.add_maps(tick, agent, maps);
    }

    /// How long to wait before the next tick: nothing, unless someone watches.
    pub(crate) fn pause(&mut self) -> Duration {
        self.viewer.pause()
    }

    pub(crate) fn progress(&mut self, world: &World) -> Result<Progress> {
        Ok(Progress {
            scenario: self.scenario.clone(),
            track_bytes: self.tracks.flush()?,
            world: world.state().clone(),
        })
    }

    /// The maps to pass to [`Logbook::finish`].
    pub(crate) fn final_maps(&self, world: &World) -> Wanted {
        Wanted { grid: world.scoring_grid(), agents: world.tally().mapmakers() }
    }

    /// Writes the results and prints the summary. `transport` counts what a real network did.
    pub(crate) fn finish(
        &mut self,
        world: &World,
        maps: &[(AgentId, Maps)],
        transport: Option<serde_json::Value>,
    ) -> Result<()> {
        let (results, frame, tally) = (&self.results, &self.frame, world.tally());
        self.tracks.flush()?;
        export::tracks(results, frame, &self.tracks.paths())?;
        let best_maps =
            tally.mapmakers().into_iter().find_map(|id| maps.iter().find(|(owner, _)| *owner == id));
        if let Some((_, maps)) = best_maps {
            export::maps(results, frame, &world.setup().region, maps)?;
        }
        if let Some(score) = tally.score {
            let estimate = score.estimate.map(|(_, peak)| ("estimate", peak));
            export::peaks(
                results,
                frame,
                &estimate.into_iter().chain([("truth", score.truth)]).collect::<Vec<_>>(),
            )?;
        }
        let accuracy = world.accuracy(maps.iter().map(|(_, maps)| maps));
        let summary = Summary::new(world, frame, accuracy, &self.field_name, &self.strategy, transport);
        self.viewer.finish(results, summary.facts())?;
        results.finish(&summary, &summary)
    }

    /// Returns at once, unless asked to keep serving the live page.
    pub(crate) fn linger(self) -> Result<()> {
        self.viewer.linger()
    }
}
