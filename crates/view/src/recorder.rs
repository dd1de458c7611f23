//! Chooses what to keep of a run, so that a report's size has a bound whatever the run's length.

use std::sync::Arc;

use peakflock_core::{AgentId, Grid, MapRequest, Maps, Report, Tick};
use peakflock_goal::GoalKind;
use peakflock_world::{Record, Setup, Trace};

use crate::{
    Backdrop, Facts, Page,
    answer::Answer,
    bend::{Bend, Distribution},
    figure::{Figure, sources},
    image::Image,
    recording::{Entry, Frame, Marker, Recording},
};

/// Agents' markers in a whole run, at about 50 bytes each.
const MARKER_BUDGET: f64 = 40_000.0;
const MOST_FRAMES: f64 = 1000.0;
/// Grid points of agents' maps in a whole run, at under three bytes each. The first and last maps are extra.
const POINT_BUDGET: f64 = 700_000.0;
/// The most ticks, after the first, at which maps are kept.
const MOST_MAP_TICKS: u64 = 30;
/// Maps are kept at no more than one tick in this many, to keep their cost small beside the run's.
const TICKS_PER_MAP: u64 = 15;
/// Swarms above this size get coarser maps, and so more of them.
const SMALL_SWARM: usize = 30;
/// Hot spots that are kept with one agent's maps, at about 50 bytes each.
const MOST_SOURCES: usize = 12;

/// A bounded account of a run. What it keeps does not depend on who watches.
pub struct Recorder {
    backdrop: Backdrop,
    setup: Arc<Setup>,
    changing: bool,
    /// For a small swarm, and for a large one.
    belief_grids: [Grid; 2],
    truth_grid: Grid,
    /// That of the last true field that was kept. Agents' means are drawn on its scale.
    bend: Option<Bend>,
    pub(crate) kept: Vec<Entry>,
    /// What only watchers see of the latest tick.
    pub(crate) passing: Vec<Entry>,
    /// The swarm's answer, once the run is over.
    pub(crate) answer: Vec<Figure>,
    packets: [u64; 2],
    markers_spent: f64,
    points_spent: f64,
    map_ticks_passed: u64,
    /// The ticks whose maps are kept when they arrive.
    map_ticks: Vec<Tick>,
}

impl Recorder {
    pub fn new(backdrop: Backdrop, setup: Arc<Setup>) -> Self {
        let changing = setup.field.changes(setup.pace);
        // A field that stands still is sampled once, at a few points for each tick of each agent.
        let still_side = (3.0 * (setup.ticks as f64 * f64::from(setup.agents)).sqrt()).clamp(64.0, 200.0);
        Self {
            belief_grids: [40, 30].map(|side| Grid::about(backdrop.bounds, side)),
            truth_grid: Grid::about(backdrop.bounds, if changing { 56 } else { still_side as usize }),
            backdrop,
            setup,
            changing,
            bend: None,
            kept: Vec::new(),
            passing: Vec::new(),
            answer: Vec::new(),
            packets: [0; 2],
            markers_spent: 0.0,
            points_spent: 0.0,
            map_ticks_passed: 0,
            map_ticks: Vec::new(),
        }
    }

    /// Takes one tick. `watched` are the agents that open pages show, and `truth` samples the true field.
    pub fn record(
        &mut self,
        record: &Record,
        watched: &[AgentId],
        truth: impl FnOnce(&Grid) -> Vec<f64>,
    ) -> Option<MapRequest> {
        let tick = record.tick;
        let first = self.kept.is_empty();
        let at_an_end = first || tick + 1 >= self.setup.ticks;
        let progress = ((tick + 1) as f64 / self.setup.ticks as f64).min(1.0);
        self.packets = [self.packets[0] + record.offered, self.packets[1] + record.dropped];
        self.passing.clear();

        let alive = || record.agents.iter().filter(|agent| agent.report.is_some()).map(|agent| agent.id);
        let map_tick = self.reaches_map_tick(progress) || at_an_end;
        // More agents may join than were planned.
        let large = record.agents.len().max(self.setup.agents as usize) > SMALL_SWARM;
        let grid = self.belief_grids[usize::from(large)];
        let points = (record.agents.len() * grid.point_count()) as f64;
        let allowance = POINT_BUDGET * map_progress(progress);
        let keeps_maps = map_tick && (at_an_end || self.points_spent + points <= allowance);
        let markers = (record.agents.len() as f64).max(MARKER_BUDGET / MOST_FRAMES);
        let keeps_frame = keeps_maps || self.markers_spent + markers <= MARKER_BUDGET * progress;

        if keeps_frame || !watched.is_empty() {
            let frame = Entry::Frame(self.frame(record));
            self.shelf(keeps_frame).push(frame);
            self.markers_spent += if keeps_frame { markers } else { 0.0 };
        }
        if first || self.changing && (map_tick || !watched.is_empty()) {
            let values = truth(&self.truth_grid);
            if map_tick {
                self.bend = Distribution::of(&values).and_then(|all| all.bend(self.setup.noise_sd));
            }
            let field = Image::new(self.truth_grid.counts, &values, self.bend);
            self.shelf(map_tick).push(Entry::Truth { tick, field });
        }
        if keeps_maps {
            self.points_spent += if first { 0.0 } else { points };
            self.map_ticks.push(tick);
        }
        let agents: Vec<_> = alive().filter(|id| keeps_maps || watched.contains(id)).collect();
        (!agents.is_empty()).then_some(MapRequest { grid, agents })
    }

    /// Takes maps that were wanted at `tick`. Maps of another shape are ignored, since they come from a peer.
    pub fn add_maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        let fits = |grid: &Grid| maps.grid.counts == grid.counts && maps.is_whole();
        if let Some(Grid { counts, .. }) = self.belief_grids.into_iter().find(fits) {
            let mean = Image::new(counts, &maps.mean, self.bend);
            let deviation = Image::of_deviation(counts, &maps.variance);
            let sources = sources(&self.backdrop, maps, MOST_SOURCES);
            self.shelf(self.map_ticks.contains(&tick)).push(Entry::Belief {
                tick,
                agent,
                mean,
                deviation,
                sources,
            });
        }
    }

    /// Takes the swarm's last maps. An answer that is one place needs no figures, since the frames hold it.
    pub fn conclude(&mut self, maps: &Maps) {
        let Self { backdrop, bend, .. } = &*self;
        let answer = Answer { backdrop, maps, bend: *bend, readings: &[], estimate: None };
        self.answer = match backdrop.goal.kind {
            GoalKind::Peak | GoalKind::Minimum => Vec::new(),
            GoalKind::HotSpots | GoalKind::Threshold => answer.figures(),
            GoalKind::Map => answer.figures().into_iter().chain([answer.uncertainty().into()]).collect(),
        };
    }

    /// The report of the run so far.
    pub fn report(&self, facts: &Facts) -> Page {
        self.page(facts, false, &self.kept)
    }

    /// A page that starts empty and asks its server for the entries.
    pub(crate) fn live_page(&self) -> Page {
        self.page(&Facts::new(), true, &[])
    }

    fn page(&self, facts: &Facts, live: bool, entries: &[Entry]) -> Page {
        let Setup { ticks, range, .. } = *self.setup;
        Page::new(
            &self.backdrop.title,
            facts,
            Recording { setting: &self.backdrop, ticks, range, live, entries, answer: &self.answer },
        )
    }

    fn shelf(&mut self, keep: bool) -> &mut Vec<Entry> {
        if keep { &mut self.kept } else { &mut self.passing }
    }

    fn reaches_map_tick(&mut self, progress: f64) -> bool {
        let planned = (self.setup.ticks / TICKS_PER_MAP).clamp(1, MOST_MAP_TICKS);
        let passed = (map_progress(progress) * planned as f64) as u64;
        passed > std::mem::replace(&mut self.map_ticks_passed, passed)
    }

    fn frame(&self, record: &Record) -> Frame {
        let spot = |point| self.backdrop.spot(point);
        let marker = |agent: &Trace| {
            let intent =
                |report: Report| (spot(report.target), spot(report.estimate.position()), report.mode);
            Marker(agent.id, spot(agent.pose.position), agent.report.map(intent))
        };
        let variances = record.agents.iter().filter_map(|agent| Some(agent.report?.max_variance));
        Frame {
            tick: record.tick,
            agents: record.agents.iter().map(marker).collect(),
            truth: spot(record.score.truth.position()),
            estimate: record.score.estimate.map(|(_, peak)| spot(peak.position())),
            regret: record.score.regret as f32,
            variance: peakflock_core::median(variances).map(|variance| variance as f32),
            packets: self.packets,
        }
    }
}

/// The share of all maps that is kept by this share of the run. Maps change fastest at the start.
fn map_progress(progress: f64) -> f64 {
    progress.powf(0.7)
}
