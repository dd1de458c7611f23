//! Variables that are readings at places: trajectories, stations, profiles and the nodes of a mesh.

use netcdf_reader::NcVariable;

use super::{
    file::{NetCdf, Role, role_of},
    values::spread,
};
use crate::{
    Choice, Crs, Faults, Result, Samples, Timeline,
    crs::cf,
    samples::{Depths, Log},
    seconds_in,
};

impl NetCdf {
    /// The readings of a variable, with `position` as their longitude and latitude.
    pub(crate) fn log(
        &self,
        variable: &NcVariable,
        position: [&NcVariable; 2],
        choice: &Choice,
    ) -> Result<Log> {
        let over: Vec<_> = variable.dimensions.iter().collect();
        let read = |variable: &NcVariable| spread(&self.file, variable, &over, |_| 0);
        let beside = || self.along(variable).filter(|other| other.name != variable.name);
        let time = beside().find(|other| role_of(other) == Some(Role::Time));
        let timeline = |time: &NcVariable| {
            let seconds = cf::text(time, "units").and_then(|units| seconds_in(units.split(' ').next()?));
            let times = read(time)?.iter().map(|count| count * seconds.unwrap_or(1.0)).collect();
            Result::Ok(Timeline { times, in_seconds: seconds.is_some(), is_dated: false })
        };
        let label =
            |other: &NcVariable| format!("{} {}", other.name, cf::text(other, "units").unwrap_or_default());
        let (others, labels): (Vec<_>, Vec<_>) = beside().map(|other| (other, label(other))).unzip();
        let depths = |at: usize| read(others[at]).map(|values| Depths { label: labels[at].clone(), values });
        let depths = Depths::among(&labels, choice).map(depths).transpose()?;
        let stated =
            choice.crs_or(|| self.mapping(variable).map(|mapping| cf::read(mapping, "")).transpose())?;
        let all = Samples {
            name: variable.name.clone(),
            units: cf::text(variable, "units"),
            crs: stated.filter(|crs| crs.is_degrees() || choice.crs.is_some()).unwrap_or(Crs::LonLat),
            columns: position.into_iter().chain(time).map(|variable| variable.name.clone()).collect(),
            ..Samples::of(
                [read(position[0])?, read(position[1])?],
                read(variable)?,
                time.map(timeline).transpose()?,
            )
        };
        Ok(Log { all, depths, lines: None, faults: Faults::default() })
    }
}
