//! A user's own map, samples or fence, brought into the local frame.

use std::{fs::File, path::Path};

use anyhow::Result;
use peakflock_core::{Bounds, Grid, Layer, Raster, Vec2, Zone};
use peakflock_geo::{Crs, Dataset, Field, Frame, Outlines, Samples, Source, cell_centres};
use peakflock_survey::{Readings, interpolate};

use crate::failure::bad_input;

/// Scattered samples become a raster of about this many cells a side.
const INTERPOLATED_SIDE: usize = 400;

/// What to take from a file that leaves a choice.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(id = "file_choice")]
pub(crate) struct Choice {
    /// The variable, column or band that holds the values
    #[arg(long, value_name = "NAME")]
    pub(crate) variable: Option<String>,
    /// The value on a NetCDF variable's further axis, such as a depth
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub(crate) level: Option<String>,
    /// The columns of a table that hold the position and the time
    #[arg(long, value_name = "X,Y[,TIME]")]
    pub(crate) columns: Option<String>,
    /// The coordinate system, if the file does not say: EPSG:32632, lonlat or none
    #[arg(long, value_name = "CRS")]
    pub(crate) crs: Option<String>,
}

impl Choice {
    pub(crate) fn parsed(&self) -> Result<peakflock_geo::Choice> {
        let Self { variable, level, columns, crs } = self.clone();
        let crs = crs.map(|text| text.parse()).transpose().map_err(bad_input)?;
        Ok(peakflock_geo::Choice { variable, level, columns, crs })
    }
}

pub(crate) struct FieldFile {
    /// In the local frame, like the fence.
    pub(crate) raster: Raster,
    pub(crate) frame: Frame,
    pub(crate) fence: Vec<Zone>,
    pub(crate) name: String,
    pub(crate) units: Option<String>,
}

/// Puts a fault down to the file at `path`.
pub(crate) fn in_file(path: &Path) -> impl Fn(peakflock_geo::Error) -> anyhow::Error {
    move |error| bad_input(format_args!("{}: {error}", path.display()))
}

/// Logs what a reader assumed or left out.
pub(crate) fn tell(path: &Path, notes: &[String]) {
    notes.iter().for_each(|note| tracing::warn!("{}: {note}", path.display()));
}

pub(crate) fn open(path: &Path, choice: &Choice) -> Result<Source> {
    let choice = choice.parsed()?;
    Dataset::open(path).and_then(|dataset| dataset.choose(&choice)).map_err(in_file(path))
}

/// Reads a field, cropped to `bounds` (in the file's coordinates) or else to the fence.
pub(crate) fn load(
    path: &Path,
    choice: &Choice,
    bounds: Option<Bounds>,
    fence: Option<&Path>,
) -> Result<FieldFile> {
    let source = open(path, choice)?;
    let fence = fence.map(|path| outlines(path, Some(source.crs()))).transpose()?;
    let window = bounds.or(fence.as_ref().map(Outlines::bounds));
    let gridded =
        |stack: peakflock_geo::Stack| stack.field(choice.level.as_deref(), window).map_err(in_file(path));
    let Field { raster, frame, name, units, notes } = match source {
        Source::Grid(stack) => gridded(stack)?,
        Source::Samples(samples) => match samples.as_grid() {
            Some(stack) => gridded(stack)?,
            None => interpolated(path, samples, window)?,
        },
    };
    tell(path, &notes);
    let fence = fence.map_or_else(Vec::new, |fence| fence.zones(&frame));
    Ok(FieldFile { raster, frame, fence, name, units })
}

/// The polygons of a GeoJSON file, in the local frame.
pub(crate) fn zones(path: &Path, frame: &Frame) -> Result<Vec<Zone>> {
    Ok(outlines(path, Some(frame.crs()))?.zones(frame))
}

/// A fence with no field file to go with it, and the frame that suits it.
pub(crate) fn fence_alone(path: &Path) -> Result<(Frame, Vec<Zone>)> {
    let fence = outlines(path, None)?;
    let frame = fence.frame();
    let zones = fence.zones(&frame);
    Ok((frame, zones))
}

pub(crate) fn outlines(path: &Path, crs: Option<&Crs>) -> Result<Outlines> {
    File::open(path).map_err(Into::into).and_then(|file| Outlines::read(file, crs)).map_err(in_file(path))
}

/// The samples' positions in the frame that suits them, and the local rectangle to map: `window`, or their own.
pub(crate) fn localise(
    path: &Path,
    samples: &Samples,
    window: Option<Bounds>,
) -> Result<(Frame, Vec<Vec2>, Bounds)> {
    let frame = Frame::around(samples.crs.clone(), samples.positions.iter().copied());
    let positions: Vec<_> = samples.positions.iter().map(|&position| frame.to_local(position)).collect();
    let own = Bounds::around(positions.iter().copied()).expect("there is at least one sample");
    // Samples along one line, or at one place, still get an area.
    let least_side = if own.size().max() > 0.0 { own.size().max() / 20.0 } else { 1.0 };
    let padding = own.size().map(|side| (least_side - side).max(0.0) / 2.0);
    let padded = Bounds { min: own.min - padding, max: own.max + padding };
    let bounds = window.map_or(padded, |window| frame.local_bounds(window));
    let overlaps = Bounds { min: bounds.min.sup(&padded.min), max: bounds.max.inf(&padded.max) }.is_proper();
    if !overlaps {
        let [area, own] = [window.unwrap_or(bounds), samples.bounds()].map(<[f64; 4]>::from);
        return Err(bad_input(format!(
            "{}: the area {area:?} holds none of the readings, which cover {own:?}",
            path.display()
        )));
    }
    Ok((frame, positions, bounds))
}

/// A surface through scattered samples, whose peak is the highest of them.
fn interpolated(path: &Path, mut samples: Samples, window: Option<Bounds>) -> Result<Field> {
    let (frame, positions, bounds) = localise(path, &samples, window)?;
    let mut raster =
        Raster { bounds, counts: Grid::about(bounds, INTERPOLATED_SIDE).counts, layers: Vec::new() };
    let cells = cell_centres(&raster);
    let centres: Vec<_> = cells.points().collect();
    let mut values =
        interpolate(Readings { positions: &positions, values: &samples.values, times: None }, &centres);
    let inside = positions.iter().zip(&samples.values).filter(|(position, _)| bounds.contains(**position));
    if let Some((&position, &value)) = inside.max_by(|a, b| a.1.total_cmp(b.1)) {
        values[cells.nearest(position)] = value;
    }
    raster.layers.push(Layer { time: 0.0, values });
    if samples.times.is_some() {
        samples.notes.push("scattered samples make one unchanging field, so their times are not used".into());
    }
    Ok(Field { raster, frame, name: samples.name, units: None, notes: samples.notes })
}
