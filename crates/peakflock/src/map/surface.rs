//! Kriging of bare numbers, for callers that have no log and want no map.

use peakflock_core::{Region, Result, Vec2, require};
use peakflock_gp::ModelSettings;
use peakflock_survey::{DataSheet, Readings, Surface, Survey};

use crate::field_file::area_of;

/// What `map` makes of readings in plain lengths that have no times. It learns the noise unless that is given.
pub fn krige(positions: &[Vec2], values: &[f64], noise_sd: Option<f64>) -> Result<Surface> {
    require(!values.is_empty() && values.len() == positions.len(), "values", "needs one for each position")?;
    require(positions.iter().flatten().chain(values).all(|x| x.is_finite()), "values", "must be finite")?;
    require(noise_sd.is_none_or(|sd| sd >= 0.0 && sd.is_finite()), "noise_sd", "must be zero or more")?;
    let readings = Readings { positions, values, times: None, sensors: None };
    let sheet = DataSheet { noise_sd, ..DataSheet::default() };
    Ok(Survey::new(readings, &ModelSettings::default(), &Region::open(area_of(positions)), &sheet)
        .into_surface())
}
