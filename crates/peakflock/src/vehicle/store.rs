//! What a vehicle keeps on disk as it goes: every reading, and the state that a restart resumes from.

use peakflock_core::{AgentId, Peak, Result, Tick, Vec2, failed};
use peakflock_geo::Table;
use peakflock_net::unique_id;
use peakflock_sim::Scenario;
use peakflock_swarm::Agent;
use peakflock_vehicle::{Briefing, Flight, Link, Onboard, Progress, Store, Terms};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Job,
    disk::{Chore, Disk},
    log,
};
use crate::{
    Folder,
    folder::{has_rows, names::READINGS},
    settings::Identity,
};

const FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
struct State {
    format: u64,
    id: AgentId,
    terms: Terms,
    #[serde(flatten)]
    progress: Progress,
    /// Format 1 has none.
    scenario: Option<Identity>,
    /// The agent's own snapshot.
    agent: Value,
}

pub struct FolderStore<'a> {
    pub(super) job: &'a Job,
    pub(super) folder: &'a Folder,
    disk: Disk,
}

impl<'a> FolderStore<'a> {
    /// A flight that goes on with the unfinished mission in the folder, or else starts one. The `link` is opened only
    /// once the folder is known to be of use.
    pub fn launch<L: Link>(
        job: &'a Job,
        folder: &'a Folder,
        stale_seconds: f64,
        link: impl FnOnce() -> Result<L>,
    ) -> Result<Flight<L, Self>> {
        // A start that never got a reading binds nobody to its settings.
        let state = folder.state::<State>(FORMAT)?.filter(|_| Self::is_under_way(folder));
        let agent = match &state {
            Some(state) => state.restore(job).map_err(|cause| folder.cannot_resume(cause))?,
            None => Agent::new(job.mission.clone(), job.id),
        };
        let resumed = state.map(|state| state.progress);
        if let Some(Progress { time, .. }) = resumed {
            tracing::info!("resuming the mission in {} from tick {time:.0}", folder.path().display());
        }
        let briefing = Briefing { terms: job.terms, stale_seconds, returns_to_launch: job.returns_to_launch };
        let link = link()?;
        let store = Self { job, folder, disk: log::start(folder, &job.frame, resumed.is_some())? };
        Ok(Flight::new(Onboard::new(agent, briefing, resumed, unique_id()), link, store))
    }

    /// Whether the folder holds readings of a mission that a launch would go on with.
    pub fn is_under_way(folder: &Folder) -> bool {
        has_rows(&folder.file(READINGS))
    }

    /// Every reading of this mission, in the local frame.
    pub(super) fn readings(&self) -> Result<Vec<Peak>> {
        let rows = Table::open(&self.folder.file(READINGS))
            .and_then(|table| table.numbers(&[1, 2, 3]))
            .map_err(failed)?;
        let [xs, ys, values] = [0, 1, 2].map(|column| &rows.columns[column]);
        let reading =
            |row: usize| Peak::new(self.job.frame.to_local(Vec2::new(xs[row], ys[row])), values[row]);
        Ok((0..values.len()).map(reading).collect())
    }
}

impl State {
    fn restore(&self, job: &Job) -> Result<Agent, String> {
        let is_other = |stored: &Identity| !stored.is_same::<Scenario>(&job.identity);
        let differences = [
            job.terms.difference(self.terms.digest()),
            (self.id != job.id).then_some("--id"),
            self.scenario.as_ref().is_some_and(is_other).then_some("scenario"),
        ];
        if let Some(setting) = differences.into_iter().flatten().next() {
            return Err(format!("its {setting} is not this mission's"));
        }
        if !(0.0..job.terms.ticks as f64).contains(&self.progress.time) {
            return Err("its time has run out".into());
        }
        Agent::restore(job.mission.clone(), job.id, self.agent.to_string().as_bytes())
            .map_err(|error| error.to_string())
    }
}

impl Store for FolderStore<'_> {
    fn reading(&mut self, tick: Tick, age: f64, position: Vec2, value: f64) {
        self.disk.add(log::row(&self.job.frame, self.job.id, tick, age, Peak::new(position, value)));
    }

    fn state(&mut self, progress: Progress, agent: &Agent) {
        let Job { id, terms, .. } = *self.job;
        let scenario = Some(self.job.identity.clone());
        let snapshot = agent.snapshot();
        self.disk.add(Chore::State(Box::new(move || {
            let agent = serde_json::from_slice(&snapshot).expect("a snapshot is JSON");
            serde_json::to_vec(&State { format: FORMAT, id, terms, progress, scenario, agent })
                .expect("a state is JSON")
        })));
    }

    fn begin_anew(&mut self) {
        self.disk.add(Chore::NewLog);
    }

    fn close(&mut self) -> Result<()> {
        self.disk.finish()
    }
}
