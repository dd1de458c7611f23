//! What a vehicle keeps on disk as it goes: every reading, and the state that a restart resumes from.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    time::{SystemTime, UNIX_EPOCH},
};

use peakflock_core::{AgentId, Error, Peak, Result, Tick, Vec2, failed};
use peakflock_geo::Table;
use peakflock_swarm::Agent;
use peakflock_vehicle::{Flight, Link, Store, Terms, axes};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Job;
use crate::{
    Folder,
    folder::{
        has_rows,
        names::{READINGS, STATE},
    },
};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct State {
    format: u64,
    id: AgentId,
    terms: Terms,
    /// The swarm's time.
    time: f64,
    /// The agent's own snapshot.
    agent: Value,
}

pub struct FolderStore<'a> {
    pub(super) job: &'a Job,
    pub(super) folder: &'a Folder,
    log: File,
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
        let path = folder.file(READINGS);
        // A start that never got a position binds nobody to its settings.
        let state = folder.state::<State>(FORMAT)?.filter(|state| state.time != 0.0 || has_rows(&path));
        let agent = match &state {
            Some(state) => state.restore(job).map_err(|cause| folder.cannot_resume(cause))?,
            None => Agent::new(job.mission.clone(), job.id),
        };
        let link = link()?;
        let open = || {
            let mut log = File::options().read(true).append(true).create(true).open(&path)?;
            if drop_torn_line(&log)? == 0 || state.is_none() {
                log.set_len(0)?;
                writeln!(log, "t,{},value,agent,unix_seconds", axes(&job.frame).join(","))?;
            }
            Ok(log)
        };
        let store = Self { job, folder, log: open().map_err(cannot_log)? };
        let time = state.map(|state| state.time);
        time.inspect(|time| {
            tracing::info!("resuming the mission in {} from tick {time:.0}", folder.path().display())
        });
        Ok(Flight::new(agent, job.terms, time.unwrap_or(0.0), stale_seconds, link, store))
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
        if let Some(setting) = job.terms.difference(&self.terms).or((self.id != job.id).then_some("--id")) {
            return Err(format!("its {setting} is not this mission's"));
        }
        if !(0.0..job.terms.ticks as f64).contains(&self.time) {
            return Err("its time has run out".into());
        }
        Agent::restore(job.mission.clone(), job.id, self.agent.to_string().as_bytes())
            .map_err(|error| error.to_string())
    }
}

impl Store for FolderStore<'_> {
    /// Appends with a single write, so that killing the process loses no reading.
    fn reading(&mut self, tick: Tick, position: Vec2, value: f64) -> Result<()> {
        let at = self.job.frame.to_file(position);
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let row = format!("{tick},{},{},{value},{},{seconds:.3}\n", at.x, at.y, self.job.id);
        self.log.write_all(row.as_bytes()).map_err(cannot_log)
    }

    fn state(&mut self, time: f64, agent: &Agent) -> Result<()> {
        self.log.sync_data().map_err(cannot_log)?;
        let agent = serde_json::from_slice(&agent.snapshot()).expect("a snapshot is JSON");
        let state = State { format: FORMAT, id: self.job.id, terms: self.job.terms, time, agent };
        self.folder.write(STATE, |file| Ok(serde_json::to_writer(file, &state)?))
    }
}

fn cannot_log(error: io::Error) -> Error {
    failed(format!("cannot write {READINGS}: {error}"))
}

/// Cuts off a last line that a loss of power left unfinished, and gives the length that is left.
fn drop_torn_line(log: &File) -> io::Result<u64> {
    let mut reader = BufReader::new(log);
    let mut line = Vec::new();
    let mut length = 0;
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        length += line.len() as u64;
        line.clear();
    }
    log.set_len(length)?;
    Ok(length)
}
