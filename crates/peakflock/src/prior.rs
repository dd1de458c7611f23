//! The earlier map or log that `model.prior` names, on a grid over the mission's region.

use std::path::Path;

use peakflock_core::{Bounds, Grid, Result, bad_input};
use peakflock_geo::{Choice, Crs, Frame};
use peakflock_gp::PriorMap;

use crate::{
    Settings,
    field_file::{self, in_file},
};

/// Points along each side. They are half of the default `goal.finest` apart, and cost each agent a third of a megabyte.
const SIDE: usize = 201;

/// `choice` is the field's. A file that is not laid out like the field is read as one of our results, or as it stands.
pub(crate) fn read(
    settings: &Settings,
    path: &Path,
    choice: &Choice,
    frame: &Frame,
    bounds: Bounds,
) -> Result<PriorMap> {
    let as_a_result = Choice { variable: Some("mean".into()), ..Choice::default() };
    let source = field_file::open(settings, path, choice).or_else(|error| {
        [as_a_result, Choice::default()]
            .iter()
            .find_map(|choice| field_file::open(settings, path, choice).ok())
            .ok_or(error)
    })?;
    let is_placed = |crs: &Crs| *crs != Crs::Plain;
    let level = choice.level.as_deref().filter(|_| source.has_levels());
    let field = field_file::field(path, source, level, None)?;

    let grid = Grid::about(bounds, SIDE);
    let mut points: Vec<_> = grid.points().map(|point| frame.to_file(point)).collect();
    if is_placed(frame.crs()) && is_placed(field.frame.crs()) {
        frame.crs().convert(field.frame.crs(), &mut points).map_err(in_file(path))?;
    }
    let latest = &field.raster.layers[field.raster.layers.len() - 1].values;
    let value =
        |point| Some(field.frame.to_local(point)).filter(|&point| field.raster.bounds.contains(point));
    let values: Vec<f64> = points
        .into_iter()
        .map(|point| {
            value(point).map_or(f64::NAN, |point| field.raster.interpolate(point, |cell| latest[cell]))
        })
        .collect();
    PriorMap::new(grid, &values).ok_or_else(|| {
        let [own, region] =
            [field.frame.file_bounds(field.raster.bounds), frame.file_bounds(bounds)].map(<[f64; 4]>::from);
        bad_input(format!(
            "{} covers {own:?}, and has no value within the region, {region:?}",
            path.display()
        ))
    })
}
