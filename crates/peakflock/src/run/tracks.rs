//! `tracks.csv`, written as the run goes, and thinned copies of the tracks for export.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Seek, SeekFrom},
    path::Path,
};

use peakflock_core::{AgentId, Mode, Tick, Vec2};
use peakflock_geo::Frame;
use peakflock_world::{Record, Setup};
use serde::{Deserialize, Serialize};

use super::Job;

/// About the most points that the exported tracks hold.
const MAX_PATH_POINTS: u64 = 200_000;

/// One row of `tracks.csv`. The columns from `mode` to `max_variance` are empty for an agent that did not answer.
#[derive(Serialize, Deserialize)]
pub struct TrackRow {
    tick: Tick,
    pub(super) agent: AgentId,
    x: f64,
    y: f64,
    pub(super) reading: f64,
    speed: f64,
    mode: Option<Mode>,
    peak_x: Option<f64>,
    peak_y: Option<f64>,
    peak_value: Option<f64>,
    confidence: Option<f64>,
    max_variance: Option<f64>,
    /// The position again, so that readers of the file know when it is in degrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    lon: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lat: Option<f64>,
    /// The tick and the speed again, if the scenario speaks of seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    minutes: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metres_per_second: Option<f64>,
}

impl TrackRow {
    /// One for each agent that took a reading.
    pub fn of(record: &Record, job: &Job) -> impl Iterator<Item = Self> {
        let frame = &job.frame;
        let clock = job.scenario.clock();
        let metres = job.metres_per_unit().unwrap_or(1.0);
        record.agents.iter().filter_map(move |trace| {
            let reading = trace.reading?;
            let position = frame.to_file(trace.pose.position);
            let report = trace.report;
            let peak = report.map(|report| frame.to_file(report.estimate.position()));
            Some(Self {
                tick: record.tick,
                agent: trace.id,
                x: position.x,
                y: position.y,
                reading,
                speed: trace.pose.velocity.norm(),
                mode: report.map(|report| report.mode),
                peak_x: peak.map(|peak| peak.x),
                peak_y: peak.map(|peak| peak.y),
                peak_value: report.map(|report| report.estimate.value),
                confidence: report.map(|report| report.confidence),
                max_variance: report.map(|report| report.max_variance),
                lon: frame.is_lon_lat().then_some(position.x),
                lat: frame.is_lon_lat().then_some(position.y),
                minutes: clock.map(|seconds| record.tick as f64 * seconds / 60.0),
                metres_per_second: clock.map(|seconds| trace.pose.velocity.norm() * metres / seconds),
            })
        })
    }
}

pub(super) struct Tracks {
    writer: csv::Writer<File>,
    stride: Tick,
    last_tick: Tick,
    paths: BTreeMap<AgentId, Vec<Vec2>>,
}

impl Tracks {
    /// Opens the file, and keeps the first `kept_bytes` of it: those written before a checkpoint.
    pub(super) fn open(path: &Path, setup: &Setup, frame: &Frame, kept_bytes: u64) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        if file.metadata()?.len() < kept_bytes {
            return Err(io::Error::other("it is shorter than it was at the checkpoint"));
        }
        let writer = csv::WriterBuilder::new().has_headers(kept_bytes == 0).from_writer(file.try_clone()?);
        let stride = (setup.ticks * u64::from(setup.agents)).div_ceil(MAX_PATH_POINTS);
        let mut tracks = Self { writer, stride, last_tick: setup.ticks - 1, paths: BTreeMap::new() };
        for row in csv::Reader::from_reader(io::Read::take(&file, kept_bytes)).into_deserialize() {
            let TrackRow { tick, agent, x, y, .. } = row?;
            tracks.extend_path(tick, agent, frame.to_local(Vec2::new(x, y)));
        }
        file.set_len(kept_bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(tracks)
    }

    /// Writes a row for each agent that took a reading.
    pub(super) fn add(&mut self, record: &Record, job: &Job) -> io::Result<()> {
        for trace in record.agents.iter().filter(|trace| trace.reading.is_some()) {
            self.extend_path(record.tick, trace.id, trace.pose.position);
        }
        Ok(TrackRow::of(record, job).try_for_each(|row| self.writer.serialize(row))?)
    }

    fn extend_path(&mut self, tick: Tick, agent: AgentId, position: Vec2) {
        if tick.is_multiple_of(self.stride) || tick == self.last_tick {
            self.paths.entry(agent).or_default().push(position);
        }
    }

    /// Puts every row on the disk, and gives the file's length.
    pub(super) fn flush(&mut self) -> io::Result<u64> {
        self.writer.flush()?;
        self.writer.get_ref().sync_data()?;
        Ok(self.writer.get_ref().metadata()?.len())
    }

    pub(super) fn paths(&self) -> Vec<(AgentId, Vec<Vec2>)> {
        self.paths.clone().into_iter().collect()
    }
}
