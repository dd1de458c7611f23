//! `readings.csv`, as a vehicle and a base write it.

use std::time::{SystemTime, UNIX_EPOCH};

use peakflock_core::{AgentId, Peak, Result, Tick};
use peakflock_geo::Frame;
use peakflock_vehicle::axes;

use super::disk::{Chore, Disk, Files};
use crate::{
    Folder,
    folder::names::{READINGS, STATE},
};

/// Goes on with the folder's log if it `is_resumed`, and otherwise empties it.
pub(super) fn start(folder: &Folder, frame: &Frame, is_resumed: bool) -> Result<Disk> {
    let header = format!("t,{},value,agent,unix_seconds\n", axes(frame).join(","));
    let files =
        Files { folder: folder.path().into(), log: folder.file(READINGS), header, state: folder.file(STATE) };
    Disk::start(files, is_resumed)
}

/// A reading in the local frame, which was taken `age` seconds ago.
pub(super) fn row(frame: &Frame, agent: AgentId, tick: Tick, age: f64, reading: Peak) -> Chore {
    let at = frame.to_file(reading.position());
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() - age;
    Chore::Row(format!("{tick},{},{},{},{agent},{seconds:.3}\n", at.x, at.y, reading.value))
}
