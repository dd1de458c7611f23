//! A user's own map or samples, brought into the local frame.

use std::{fmt::Display, path::Path};

use peakflock_core::{Bounds, Error, Grid, Layer, Raster, Result, Vec2, bad_input};
use peakflock_geo::{Choice, Field, Frame, Samples, Source, Stack, cell_centres};
use peakflock_survey::{Readings, interpolate};

use crate::Settings;

/// Scattered samples become a raster of about this many cells a side.
const INTERPOLATED_SIDE: usize = 400;

/// Puts a fault down to the file at `path`.
pub(crate) fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| bad_input(format_args!("{}: {error}", path.display()))
}

/// Logs what a reader assumed or left out.
pub(crate) fn tell(path: &Path, notes: &[String]) {
    notes.iter().for_each(|note| tracing::warn!("{}: {note}", path.display()));
}

pub(crate) fn open(settings: &Settings, path: &Path, choice: &Choice) -> Result<Source> {
    settings.open_dataset(path).and_then(|dataset| dataset.choose(choice)).map_err(in_file(path))
}

/// The field of the file at `path`, cropped to a `window` in the file's coordinates.
pub(crate) fn field(
    path: &Path,
    source: Source,
    level: Option<&str>,
    window: Option<Bounds>,
) -> Result<Field> {
    let gridded = |stack: Stack, level| stack.field(level, window).map_err(in_file(path));
    let field = match source {
        Source::Grid(stack) => gridded(stack, level)?,
        Source::Samples(samples) => match samples.as_grid() {
            // Samples are of one level already.
            Some(stack) => gridded(stack, None)?,
            None => interpolated(path, samples, window)?,
        },
    };
    tell(path, &field.notes);
    Ok(field)
}

/// The samples' positions in the frame that suits them, and the local rectangle to map: `window`, or their own.
pub(crate) fn localise(
    path: &Path,
    samples: &Samples,
    window: Option<Bounds>,
) -> Result<(Frame, Vec<Vec2>, Bounds)> {
    let frame = Frame::around(samples.crs.clone(), samples.positions.iter().copied());
    let positions: Vec<_> = samples.positions.iter().map(|&position| frame.to_local(position)).collect();
    let padded = area_of(&positions);
    let bounds = window.map_or(padded, |window| frame.local_bounds(window));
    if !bounds.shared_with(padded).is_proper() {
        let [area, own] = [window.unwrap_or(bounds), samples.bounds()].map(<[f64; 4]>::from);
        return Err(bad_input(format!(
            "{}: the area {area:?} holds none of the readings, which cover {own:?} in {}; if that system is \
             wrong, name the right one with --crs",
            path.display(),
            samples.crs
        )));
    }
    Ok((frame, positions, bounds))
}

/// The rectangle around at least one position. Those along one line, or at one place, still get an area.
pub(crate) fn area_of(positions: &[Vec2]) -> Bounds {
    let own = Bounds::around(positions.iter().copied()).expect("there is at least one sample");
    let least_side = if own.size().max() > 0.0 { own.size().max() / 20.0 } else { 1.0 };
    let padding = own.size().map(|side| (least_side - side).max(0.0) / 2.0);
    Bounds { min: own.min - padding, max: own.max + padding }
}

/// A surface through scattered samples, whose peak is the highest of them.
fn interpolated(path: &Path, mut samples: Samples, window: Option<Bounds>) -> Result<Field> {
    let (frame, positions, bounds) = localise(path, &samples, window)?;
    let mut raster =
        Raster { bounds, counts: Grid::about(bounds, INTERPOLATED_SIDE).counts, layers: Vec::new() };
    let cells = cell_centres(&raster);
    let centres: Vec<_> = cells.points().collect();
    let mut values = interpolate(
        Readings { positions: &positions, values: &samples.values, times: None, sensors: None },
        &centres,
    );
    let inside = positions.iter().zip(&samples.values).filter(|(position, _)| bounds.contains(**position));
    if let Some((&position, &value)) = inside.max_by(|a, b| a.1.total_cmp(b.1)) {
        values[cells.nearest(position)] = value;
    }
    raster.layers.push(Layer { time: 0.0, values });
    if samples.times.is_some() {
        samples.notes.push("scattered samples make one unchanging field, so their times are not used".into());
    }
    Ok(Field {
        raster,
        frame,
        name: samples.name,
        units: samples.units,
        has_clock: false,
        notes: samples.notes,
    })
}
