//! NetCDF files, classic and 4, that follow the CF conventions.

use netcdf_reader::{NcDimension, NcFile, NcSliceInfo, NcSliceInfoElem, NcType, NcVariable};
use peakflock_core::Vec2;

use super::{Axis, GridFile, Levels, MAX_SIDE, Stack, blank, check_length, checked_counts};
use crate::{
    Crs, Error, Result,
    crs::could_be_degrees,
    error::{quoted, refuse},
};

/// What the library leaves in floating-point cells that were never written.
const DEFAULT_FILL: f64 = 9.969_209_968_386_869e36;

pub(crate) struct NetCdf {
    file: NcFile,
    variables: Vec<NcVariable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Longitude,
    Latitude,
    X,
    Y,
    Time,
}

pub(crate) fn starts(head: &[u8]) -> bool {
    [&b"CDF\x01"[..], b"CDF\x02", b"CDF\x05", b"\x89HDF"].iter().any(|magic| head.starts_with(magic))
}

/// The length that the superblock of a NetCDF-4 file states, if its addresses have the usual eight bytes.
fn hdf5_length(head: &[u8]) -> Option<u64> {
    let (width_at, length_at) = match head.strip_prefix(b"\x89HDF")?.get(4)? {
        0 => (13, 40),
        1 => (13, 44),
        _ => (9, 28),
    };
    let bytes = head.get(length_at..).filter(|_| head[width_at] == 8)?.first_chunk()?;
    Some(u64::from_le_bytes(*bytes))
}

fn unreadable(error: netcdf_reader::Error) -> Error {
    Error(format!("cannot read the NetCDF file, which may be truncated or damaged: {error}"))
}

fn text(variable: &NcVariable, attribute: &str) -> Option<String> {
    variable.attribute(attribute)?.value.as_string()
}

fn role_of_name(name: &str) -> Option<Role> {
    match name.to_lowercase().as_str() {
        "lon" | "long" | "longitude" => Some(Role::Longitude),
        "lat" | "latitude" => Some(Role::Latitude),
        "x" | "easting" | "projection_x_coordinate" => Some(Role::X),
        "y" | "northing" | "projection_y_coordinate" => Some(Role::Y),
        "t" | "time" => Some(Role::Time),
        _ => None,
    }
}

fn role_of(variable: &NcVariable) -> Option<Role> {
    let units = text(variable, "units").unwrap_or_default().to_lowercase();
    let compass = units.strip_prefix("degree").map(|rest| rest.trim_start_matches(['s', '_', ' ']));
    match compass {
        Some("east" | "e") => Some(Role::Longitude),
        Some("north" | "n") => Some(Role::Latitude),
        _ if units.contains(" since ") => Some(Role::Time),
        _ => [text(variable, "standard_name"), Some(variable.name.clone()), text(variable, "axis")]
            .into_iter()
            .find_map(|name| role_of_name(&name?)),
    }
}

fn is_numeric(variable: &NcVariable) -> bool {
    variable.dtype.is_primitive() && !matches!(variable.dtype, NcType::Char | NcType::String)
}

/// One dimension of a variable, with what its coordinate variable says.
struct Dimension {
    name: String,
    role: Option<Role>,
    units: Option<String>,
    values: Vec<f64>,
}

impl NetCdf {
    /// `head` is the start of the file, and `length` its size.
    pub(crate) fn new(opened: netcdf_reader::Result<NcFile>, head: &[u8], length: u64) -> Result<Self> {
        check_length(length, hdf5_length(head).unwrap_or(0))?;
        let file = opened.map_err(unreadable)?;
        let variables = file.variables().map_err(unreadable)?.to_vec();
        // A classic file does not state its length, but it is whole if the last value of each variable is there.
        for variable in
            variables.iter().filter(|variable| file.as_classic().is_some() && is_numeric(variable))
        {
            let last = variable
                .dimensions
                .iter()
                .map(|dimension| dimension.size.checked_sub(1).map(NcSliceInfoElem::Index));
            if let Some(selections) = last.collect() {
                file.read_variable_slice_as_f64(&variable.name, &NcSliceInfo { selections })
                    .map_err(unreadable)?;
            }
        }
        let netcdf = Self { file, variables };
        if netcdf.maps().next().is_none() {
            refuse!(
                "the file's root group has no variable on a grid; export station or track data as a table"
            );
        }
        Ok(netcdf)
    }

    /// The variables that are maps, and not coordinates or their bounds.
    fn maps(&self) -> impl Iterator<Item = &NcVariable> {
        let helpers = self.variables.iter().flat_map(|variable| {
            ["bounds", "climatology", "coordinates"]
                .into_iter()
                .filter_map(|attribute| text(variable, attribute))
        });
        let helpers: Vec<String> =
            helpers.flat_map(|names| names.split(' ').map(str::to_owned).collect::<Vec<_>>()).collect();
        self.variables.iter().filter(move |variable| {
            is_numeric(variable)
                && variable.dimensions.iter().filter(|dimension| dimension.size != 1).count() >= 2
                && !helpers.contains(&variable.name)
                && !["_bnds", "_bounds"].iter().any(|ending| variable.name.ends_with(ending))
                && !matches!(role_of(variable), Some(Role::Longitude | Role::Latitude))
        })
    }

    fn dimension(&self, name: &str, size: u64) -> Result<Dimension> {
        if size == 0 || size > MAX_SIDE as u64 {
            refuse!("the axis {} has {size} steps; it may have from 1 to {MAX_SIDE}", quoted(name));
        }
        let along = |variable: &&NcVariable| {
            is_numeric(variable)
                && matches!(&variable.dimensions[..], [only] if only.name == name && only.size == size)
        };
        let candidates = || self.variables.iter().filter(along);
        let coordinate = candidates()
            .find(|variable| variable.name == name)
            .or_else(|| candidates().find(|variable| role_of(variable).is_some()));
        let values = match coordinate {
            Some(variable) => {
                self.file.read_variable_unpacked(&variable.name).map_err(unreadable)?.into_iter().collect()
            }
            None => (0..size).map(|index| index as f64).collect(),
        };
        let role = match coordinate {
            Some(variable) => role_of(variable),
            None => role_of_name(name).filter(|role| !matches!(role, Role::Longitude | Role::Latitude)),
        };
        Ok(Dimension {
            name: name.to_owned(),
            role,
            units: coordinate.and_then(|found| text(found, "units")),
            values,
        })
    }

    /// The longitude and latitude of each cell, if variables over these two dimensions give them.
    fn places(&self, dimensions: [&NcDimension; 2]) -> Result<Option<Vec<Vec2>>> {
        let is_over = |variable: &NcVariable| {
            let key = |dimension: &NcDimension| (dimension.name.clone(), dimension.size);
            variable
                .dimensions
                .iter()
                .filter(|dimension| dimension.size != 1)
                .map(key)
                .eq(dimensions.map(key))
        };
        let find = |role| {
            self.variables.iter().find(|variable| role_of(variable) == Some(role) && is_over(variable))
        };
        let (Some(longitude), Some(latitude)) = (find(Role::Longitude), find(Role::Latitude)) else {
            return Ok(None);
        };
        let read = |variable: &NcVariable| {
            self.file.read_variable_unpacked_masked(&variable.name).map_err(unreadable)
        };
        let place = |(&x, &y)| {
            Some(Vec2::new(x, y)).filter(|&at| could_be_degrees(at)).unwrap_or(Vec2::repeat(f64::NAN))
        };
        Ok(Some(read(longitude)?.iter().zip(&read(latitude)?).map(place).collect()))
    }

    fn crs(&self, variable: &NcVariable, x: &Dimension) -> Crs {
        let mapping = text(variable, "grid_mapping");
        let mapping = self.variables.iter().find(|other| Some(&other.name) == mapping.as_ref());
        let wkt =
            mapping.and_then(|mapping| text(mapping, "crs_wkt").or_else(|| text(mapping, "spatial_ref")));
        match wkt {
            _ if x.role == Some(Role::Longitude) => Crs::LonLat,
            Some(wkt) if x.units.as_deref() != Some("km") => Crs::from_wkt(&wkt),
            _ => Crs::Plain,
        }
    }
}

impl GridFile for NetCdf {
    fn format(&self) -> &'static str {
        "NetCDF"
    }

    fn variables(&self) -> Vec<String> {
        self.maps().map(|variable| variable.name.clone()).collect()
    }

    fn stack(self: Box<Self>, index: usize) -> Result<Stack> {
        let variable = self.maps().nth(index).expect("the index is of a listed variable").clone();
        let dimensions =
            variable.dimensions.iter().map(|dimension| self.dimension(&dimension.name, dimension.size));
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
        let [columns, rows] = checked_counts(variable.dimensions[x].size, variable.dimensions[y].size)?;
        let crs = self.crs(&variable, &dimensions[x]);
        // Axes in metres are better than places, which would have to be resampled.
        let is_metric =
            matches!(crs, Crs::Projected(_)) || matches!(dimensions[x].units.as_deref(), Some("m" | "km"));
        let in_order = [y, x].map(|at| &variable.dimensions[at]);
        let places = if crs == Crs::LonLat || is_metric { None } else { self.places(in_order)? };
        let crs = if places.is_some() { Crs::LonLat } else { crs };
        let axis = |at: usize, is_longitude| {
            Axis::through(dimensions[at].values.clone(), is_longitude)
                .map_err(|error| error.at(quoted(&dimensions[at].name)))
        };
        let axes = [axis(x, crs == Crs::LonLat)?, axis(y, false)?];
        let further: Vec<_> = (0..dimensions.len())
            .filter(|&at| ![Some(x), Some(y), time].contains(&Some(at)) && dimensions[at].values.len() > 1)
            .collect();
        let levels = further
            .iter()
            .map(|&at| Levels { name: dimensions[at].name.clone(), values: dimensions[at].values.clone() });
        let (levels, name, units) = (levels.collect(), variable.name.clone(), text(&variable, "units"));

        let read = move |step: usize, level: &[usize]| {
            let mut slice = NcSliceInfo::all(variable.dimensions.len());
            for (at, selection) in
                slice.selections.iter_mut().enumerate().filter(|(at, _)| ![x, y].contains(at))
            {
                let on_level = further.iter().position(|&other| other == at).map_or(0, |axis| level[axis]);
                *selection = NcSliceInfoElem::Index(if Some(at) == time { step } else { on_level } as u64);
            }
            let layer =
                self.file.read_variable_slice_unpacked_masked(&variable.name, &slice).map_err(unreadable)?;
            let mut values: Vec<f64> = if x < y { layer.t() } else { layer.view() }.iter().copied().collect();
            if values.len() != columns * rows {
                refuse!(
                    "the file is truncated: a layer holds {} of its {columns} x {rows} values",
                    values.len()
                );
            }
            blank(&mut values, Some(DEFAULT_FILL));
            Ok(values)
        };
        Ok(Stack {
            units,
            levels,
            places,
            times: time.map_or(vec![0.0], |at| dimensions[at].values.clone()),
            time_units: time.and_then(|at| dimensions[at].units.clone()),
            ..Stack::flat(name, crs, axes, Box::new(read))
        })
    }
}
