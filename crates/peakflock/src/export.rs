//! Results for GIS tools. Everything comes in the local frame, and is written in the field's own coordinates.

use anyhow::Result;
use peakflock_core::{AgentId, Maps, Peak, Region, Vec2};
use peakflock_geo::{Frame, Sheet, write_peaks, write_tracks};

use crate::output::Results;

const MEAN: &str = "mean.tif";
const SD: &str = "sd.tif";
const TABLE: &str = "map.csv";
const PEAKS: &str = "peak.geojson";
const TRACKS: &str = "tracks.geojson";
pub(crate) const FILES: [&str; 5] = [MEAN, SD, TABLE, PEAKS, TRACKS];

pub(crate) fn maps(results: &Results, frame: &Frame, region: &Region, maps: &Maps) -> Result<()> {
    let sheet = Sheet::new(frame, region, maps);
    for (name, values) in [(MEAN, &sheet.mean), (SD, &sheet.sd)] {
        results.write(name, |file| Ok(sheet.write_geotiff(values, file)?))?;
    }
    results.write(TABLE, |file| Ok(sheet.write_csv(file)?))
}

pub(crate) fn peaks(results: &Results, frame: &Frame, peaks: &[(&str, Peak)]) -> Result<()> {
    results.write(PEAKS, |file| Ok(write_peaks(frame, peaks, file)?))
}

pub(crate) fn tracks(results: &Results, frame: &Frame, tracks: &[(AgentId, Vec<Vec2>)]) -> Result<()> {
    results.write(TRACKS, |file| Ok(write_tracks(frame, tracks, file)?))
}
