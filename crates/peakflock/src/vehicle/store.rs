//! What a vehicle keeps on disk as it goes: every reading, and the state that a restart resumes from.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, bail, ensure};
use peakflock_core::{AgentId, Peak, Tick, Vec2};
use peakflock_geo::{Frame, Table};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{peers::Terms, protocol};
use crate::{
    export,
    failure::bad_input,
    options::Destination,
    output::{Results, SUMMARY},
    view::REPORT,
};

const READINGS: &str = "readings.csv";
const STATE: &str = "state.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    format: u32,
    id: AgentId,
    terms: Terms,
    /// The swarm's time.
    pub(super) time: f64,
    /// The agent's own snapshot.
    pub(super) agent: Value,
}

pub(super) struct Store {
    pub(super) results: Results,
    id: AgentId,
    terms: Terms,
    frame: Frame,
    log: File,
}

impl Store {
    /// Claims the folder. If it holds this vehicle's unfinished mission, gives the state to go on from.
    pub(super) fn open(
        destination: &Destination,
        id: AgentId,
        terms: Terms,
        frame: &Frame,
    ) -> Result<(Self, Option<State>)> {
        let folder = destination.out.clone().unwrap_or_else(|| format!("peakflock-out/vehicle-{id}").into());
        let log_path = folder.join(READINGS);
        if let Ok(log) = File::open(&log_path) {
            lock(&log)?;
        }
        let stored = if destination.force { Stored::Nothing } else { stored(&folder, id, &terms)? };
        let force = destination.force || !matches!(stored, Stored::Nothing);
        let claim = Destination { out: Some(folder.clone()), force, ..*destination };
        let results = Results::claim(&claim, "vehicle", &[&[READINGS, REPORT], &export::FILES[..]].concat())?;
        let state = if let Stored::Unfinished(state) = stored { Some(state) } else { None };
        if state.is_none() {
            clear(&folder)?;
        }
        let log = File::options().read(true).append(true).create(true).open(&log_path);
        let mut log = log.with_context(|| format!("cannot open {}", log_path.display()))?;
        lock(&log)?;
        if drop_torn_line(&log)? == 0 {
            writeln!(log, "t,{},value,agent,unix_seconds", protocol::axes(frame).join(","))?;
        }
        Ok((Self { results, id, terms, frame: frame.clone(), log }, state))
    }

    /// Appends one reading with a single write, so that killing the process loses none.
    pub(super) fn log(&mut self, tick: Tick, position: Vec2, value: f64) -> Result<()> {
        let at = self.frame.to_file(position);
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let row = format!("{tick},{},{},{value},{},{seconds:.3}\n", at.x, at.y, self.id);
        self.log.write_all(row.as_bytes()).context("cannot log a reading")
    }

    pub(super) fn save(&self, time: f64, snapshot: &[u8]) -> Result<()> {
        self.log.sync_data()?;
        let agent = serde_json::from_slice(snapshot)?;
        let state = State { format: FORMAT, id: self.id, terms: self.terms, time, agent };
        self.results.write(STATE, |file| Ok(serde_json::to_writer(file, &state)?))
    }

    /// Every reading of this mission, in the local frame.
    pub(super) fn readings(&self) -> Result<Vec<Peak>> {
        let rows = Table::open(&self.results.folder().join(READINGS))?.numbers(&[1, 2, 3])?;
        let [xs, ys, values] = [0, 1, 2].map(|column| &rows.columns[column]);
        let reading = |row: usize| Peak::new(self.frame.to_local(Vec2::new(xs[row], ys[row])), values[row]);
        Ok((0..values.len()).map(reading).collect())
    }
}

fn lock(log: &File) -> Result<()> {
    match log.try_lock() {
        Err(fs::TryLockError::WouldBlock) => {
            Err(bad_input("another vehicle is using this folder; choose another --out"))
        }
        // Some file systems have no locks, which is no reason not to fly.
        _ => Ok(()),
    }
}

enum Stored {
    /// No mission, or a finished one.
    Nothing,
    /// A start whose driver never gave a position.
    FalseStart,
    Unfinished(State),
}

fn stored(folder: &Path, id: AgentId, terms: &Terms) -> Result<Stored> {
    let path = folder.join(STATE);
    if !path.exists() || folder.join(SUMMARY).exists() {
        return Ok(Stored::Nothing);
    }
    let read = || {
        let json: Value = serde_json::from_slice(&fs::read(&path)?)?;
        let format = json["format"].as_u64().unwrap_or(0);
        ensure!(
            format <= FORMAT.into(),
            "its format is version {format}, and this peakflock reads up to {FORMAT}"
        );
        let state: State = serde_json::from_value(json)?;
        if state.time == 0.0 && !holds_readings(folder) {
            return Ok(Stored::FalseStart);
        }
        if let Some(setting) = terms.difference(&state.terms).or((state.id != id).then_some("--id")) {
            bail!("its {setting} is not this mission's");
        }
        ensure!((0.0..terms.ticks as f64).contains(&state.time), "its time has run out");
        Ok(Stored::Unfinished(state))
    };
    let advice = "choose another --out, or pass --force to start afresh";
    read().map_err(|cause| bad_input(format!("cannot resume from {}: {cause}; {advice}", path.display())))
}

fn holds_readings(folder: &Path) -> bool {
    File::open(folder.join(READINGS)).is_ok_and(|log| BufReader::new(log).lines().nth(1).is_some())
}

/// Makes way for a new mission. Readings cannot be taken again, so they are only set aside.
fn clear(folder: &Path) -> Result<()> {
    let aside = (1..).map(|number| folder.join(format!("readings-{number}.csv"))).find(|path| !path.exists());
    if let Some(aside) = aside.filter(|_| holds_readings(folder)) {
        fs::rename(folder.join(READINGS), aside)?;
    }
    for path in [READINGS, STATE].map(|name| folder.join(name)).iter().filter(|path| path.exists()) {
        fs::remove_file(path)?;
    }
    Ok(())
}

/// Cuts off a last line that a loss of power left unfinished, and gives the length that is left.
fn drop_torn_line(log: &File) -> Result<u64> {
    let (mut reader, mut line, mut length) = (BufReader::new(log), Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        length += line.len() as u64;
        line.clear();
    }
    log.set_len(length)?;
    Ok(length)
}
