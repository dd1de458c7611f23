//! What a vehicle keeps on disk as it goes: every reading, and the state that a restart resumes from.

use std::time::{SystemTime, UNIX_EPOCH};

use peakflock_core::{AgentId, Peak, Result, Tick, Vec2, failed};
use peakflock_geo::Table;
use peakflock_net::unique_id;
use peakflock_sim::Scenario;
use peakflock_swarm::Agent;
use peakflock_vehicle::{Briefing, Flight, Link, Onboard, Progress, Store, Terms, axes};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Job,
    disk::{Chore, Disk, Files},
};
use crate::{
    Folder,
    folder::{
        has_rows,
        names::{READINGS, STATE},
    },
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
        let log = folder.file(READINGS);
        // A start that never got a reading binds nobody to its settings.
        let state = folder.state::<State>(FORMAT)?.filter(|_| has_rows(&log));
        let agent = match &state {
            Some(state) => state.restore(job).map_err(|cause| folder.cannot_resume(cause))?,
            None => Agent::new(job.mission.clone(), job.id),
        };
        let resumed = state.map(|state| state.progress);
        if let Some(Progress { time, .. }) = resumed {
            tracing::info!("resuming the mission in {} from tick {time:.0}", folder.path().display());
        }
        let header = format!("t,{},value,agent,unix_seconds\n", axes(&job.frame).join(","));
        let files = Files { folder: folder.path().into(), log, header, state: folder.file(STATE) };
        let briefing = Briefing { terms: job.terms, stale_seconds, returns_to_launch: job.returns_to_launch };
        let link = link()?;
        let store = Self { job, folder, disk: Disk::start(files, resumed.is_some())? };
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
        let at = self.job.frame.to_file(position);
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() - age;
        self.disk.add(Chore::Row(format!("{tick},{},{},{value},{},{seconds:.3}\n", at.x, at.y, self.job.id)));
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
