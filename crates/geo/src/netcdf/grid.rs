//! Variables that lie on a grid.

use netcdf_reader::{NcDimension, NcVariable};
use peakflock_core::Vec2;

use super::{
    file::{NetCdf, Role, role_of, role_of_name},
    values::spread,
};
use crate::{
    Choice, Crs, Levels, Result, Stack, could_be_degrees,
    crs::cf::{self, text},
    grid::{
        Axis,
        stack::{MAX_SIDE, checked_counts},
    },
    quoted, refuse,
};

/// One dimension of a variable, with what its coordinate variable says.
struct Dimension<'a> {
    own: &'a NcDimension,
    role: Option<Role>,
    units: Option<String>,
    values: Vec<f64>,
}

impl NetCdf {
    fn dimension<'a>(&self, variable: &NcVariable, own: &'a NcDimension) -> Result<Dimension<'a>> {
        if own.size == 0 || own.size > MAX_SIDE as u64 {
            refuse!(
                "the axis {} has {} steps; it may have from 1 to {MAX_SIDE}",
                quoted(&own.name),
                own.size
            );
        }
        let coordinate = self.coordinate(variable, own);
        let (role, values) = match coordinate {
            Some(coordinate) => (role_of(coordinate), self.axis_values(coordinate)?),
            None => (
                role_of_name(&own.name).filter(|role| !matches!(role, Role::Longitude | Role::Latitude)),
                (0..own.size).map(|index| index as f64).collect(),
            ),
        };
        Ok(Dimension { own, role, units: coordinate.and_then(|found| text(found, "units")), values })
    }

    /// The longitude and latitude of each cell, if variables over these two dimensions give them.
    fn places(&self, variable: &NcVariable, over: [&Dimension; 2]) -> Result<Option<Vec<Vec2>>> {
        let over = over.map(|dimension| dimension.own);
        let Some(pair) = self.position(variable, &over) else {
            return Ok(None);
        };
        let [xs, ys] = pair.map(|coordinate| spread(&self.file, coordinate, &over, |_| 0));
        let place = |(x, y)| {
            Some(Vec2::new(x, y)).filter(|&at| could_be_degrees(at)).unwrap_or(Vec2::repeat(f64::NAN))
        };
        Ok(Some(xs?.into_iter().zip(ys?).map(place).collect()))
    }

    /// The system, and each cell's place in it where the axes do not give that.
    fn georeference(
        &self,
        variable: &NcVariable,
        [x, y]: [&Dimension; 2],
        choice: &Choice,
    ) -> Result<(Crs, Option<Vec<Vec2>>)> {
        let unit = x.units.as_deref().unwrap_or_default();
        let mapping = self.mapping(variable);
        let cell = |at: usize| Vec2::new(x.values[at % x.values.len()], y.values[at / x.values.len()]);
        let cells = x.values.len() * y.values.len();
        let in_degrees = choice.crs.clone().unwrap_or(Crs::LonLat);
        // Regridding often leaves the old mapping beside true longitudes.
        let is_rotated =
            in_degrees.is_degrees() && !(x.role == Some(Role::Longitude) && unit.ends_with("east"));
        if let Some(unrotated) = mapping.and_then(cf::unrotation).filter(|_| is_rotated) {
            return Ok((in_degrees, Some((0..cells).map(cell).map(unrotated).collect())));
        }
        let stated = choice.crs_or(|| mapping.map(|mapping| cf::read(mapping, unit)).transpose());
        if x.role == Some(Role::Longitude) {
            let datum = stated.ok().flatten().filter(|crs| crs.is_degrees() || choice.crs.is_some());
            return Ok((datum.unwrap_or(Crs::LonLat), None));
        }
        let stated = stated.map(|crs| crs.unwrap_or_default().in_units_of(cf::metres_in(unit)));
        let is_sure = choice.crs.is_some() || mapping.and_then(cf::spelt_out).is_some();
        let is_plane = matches!(&stated, Ok(crs) if !crs.is_degrees());
        let Some(places) = (if is_sure && is_plane { None } else { self.places(variable, [y, x])? }) else {
            return Ok((stated?, None));
        };
        // Axes are better than places, which have to be resampled. But parameters often leave out the Earth's shape.
        let agrees = |crs: &Crs| {
            let mut corners = [places[0], places[cells - 1]];
            let reach = (cell(1 % cells) - cell(0)).norm() / 2.0;
            Crs::LonLat.convert(crs, &mut corners).is_ok()
                && (corners[0] - cell(0)).norm().max((corners[1] - cell(cells - 1)).norm()) < reach
        };
        Ok(match stated {
            Ok(crs) if crs.is_degrees() => (crs, Some(places)),
            Ok(crs) if agrees(&crs) => (crs, None),
            _ => (Crs::LonLat, Some(places)),
        })
    }

    pub(crate) fn stack(self, variable: NcVariable, choice: &Choice) -> Result<Stack> {
        let dimensions = variable.dimensions.iter().map(|own| self.dimension(&variable, own));
        let dimensions = dimensions.collect::<Result<Vec<_>>>()?;
        let with = |roles: &[Role]| {
            dimensions.iter().position(|found| found.role.is_some_and(|role| roles.contains(&role)))
        };
        let time = with(&[Role::Time]);
        // CF puts y and x last, which settles it when the file does not name them.
        let mut unnamed = (0..dimensions.len()).rev().filter(|&at| dimensions[at].role.is_none());
        let x = with(&[Role::Longitude, Role::X]).or_else(|| unnamed.next());
        let Some((x, y)) = x.zip(with(&[Role::Latitude, Role::Y]).or_else(|| unnamed.next())) else {
            refuse!("{} does not lie on a grid with two axes of position", quoted(&variable.name))
        };
        checked_counts(variable.dimensions[x].size, variable.dimensions[y].size)?;
        let (crs, places) = self.georeference(&variable, [&dimensions[x], &dimensions[y]], choice)?;
        let axis = |at: usize, is_longitude| {
            Axis::through(dimensions[at].values.clone(), is_longitude)
                .map_err(|error| error.at(quoted(&dimensions[at].own.name)))
        };
        let axes = [axis(x, crs.is_degrees() && places.is_none())?, axis(y, false)?];
        let mut further: Vec<_> =
            (0..dimensions.len()).filter(|&at| ![Some(x), Some(y), time].contains(&Some(at))).collect();
        // An axis of one level needs no choice, but may be given one.
        let has_several = |at: &usize| dimensions[*at].values.len() > 1;
        if choice.level.is_none() || further.iter().any(has_several) {
            further.retain(has_several);
        }
        let levels = |&at: &usize| Levels {
            name: dimensions[at].own.name.clone(),
            values: dimensions[at].values.clone(),
        };
        let mut stack = Stack {
            units: text(&variable, "units"),
            levels: further.iter().map(levels).collect(),
            places,
            times: time.map_or(vec![0.0], |at| dimensions[at].values.clone()),
            time_units: time.and_then(|at| dimensions[at].units.clone()),
            ..Stack::flat(variable.name.clone(), crs, axes, Box::new(|_, _| Ok(Vec::new())))
        };
        stack.read = Box::new(move |step, level| {
            let on_level = |at| further.iter().position(|&other| other == at).map_or(0, |axis| level[axis]);
            let over = [y, x].map(|at| &variable.dimensions[at]);
            spread(&self.file, &variable, &over, |at| if Some(at) == time { step } else { on_level(at) })
        });
        Ok(stack)
    }
}
