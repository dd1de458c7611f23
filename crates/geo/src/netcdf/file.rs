//! The variables of a file, in all its groups, and what each is for.

use std::path::Path;

use netcdf_reader::{NcDimension, NcFile, NcGroup, NcSliceInfo, NcSliceInfoElem, NcType, NcVariable};

use super::values::{is_same, unreadable};
use crate::{Choice, Input, Result, crs::cf::text, grid::stack::check_length, narrow, refuse};

pub(crate) struct NetCdf {
    pub(super) file: NcFile,
    /// Each is named by its path from the root group.
    variables: Vec<NcVariable>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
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

/// A name without its groups.
fn short(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn variables_in(group: &NcGroup, path: &str) -> Vec<NcVariable> {
    let own =
        group.variables.iter().map(|own| NcVariable { name: format!("{path}{}", own.name), ..own.clone() });
    let inner =
        group.groups.iter().flat_map(|inner| variables_in(inner, &format!("{path}{}/", short(&inner.name))));
    own.chain(inner).collect()
}

pub(super) fn role_of_name(name: &str) -> Option<Role> {
    match short(name).to_lowercase().as_str() {
        "lon" | "long" | "longitude" => Some(Role::Longitude),
        "lat" | "latitude" => Some(Role::Latitude),
        "x" | "easting" | "projection_x_coordinate" => Some(Role::X),
        "y" | "northing" | "projection_y_coordinate" => Some(Role::Y),
        "t" | "time" => Some(Role::Time),
        _ => None,
    }
}

pub(super) fn role_of(variable: &NcVariable) -> Option<Role> {
    let units = text(variable, "units").unwrap_or_default().to_lowercase();
    let compass = units.strip_prefix("degree").map(|rest| rest.trim_start_matches(['s', '_', ' ']));
    let standard = text(variable, "standard_name");
    match compass {
        // The axes of a rotated pole are in degrees too.
        _ if standard.as_deref() == Some("grid_longitude") => Some(Role::X),
        _ if standard.as_deref() == Some("grid_latitude") => Some(Role::Y),
        Some("east" | "e") => Some(Role::Longitude),
        Some("north" | "n") => Some(Role::Latitude),
        _ if units.contains(" since ") => Some(Role::Time),
        _ => [standard, Some(variable.name.clone()), text(variable, "axis")]
            .into_iter()
            .find_map(|name| role_of_name(&name?)),
    }
}

fn is_numeric(variable: &NcVariable) -> bool {
    variable.dtype.is_primitive() && !matches!(variable.dtype, NcType::Char | NcType::String)
}

fn extents(variable: &NcVariable) -> impl Iterator<Item = &NcDimension> {
    variable.dimensions.iter().filter(|dimension| dimension.size != 1)
}

fn has(variable: &NcVariable, dimension: &NcDimension) -> bool {
    variable.dimensions.iter().any(|own| is_same(own, dimension))
}

impl NetCdf {
    /// Reads the file `on_disk`, or else all of its `input`.
    pub(crate) fn open(on_disk: Option<&Path>, input: Input) -> Result<Self> {
        let promised = hdf5_length(&input.head).unwrap_or(0);
        let (length, opened) = match on_disk {
            Some(path) => (path.metadata()?.len(), NcFile::open(path)),
            None => input.whole().map(|all| (all.len() as u64, NcFile::from_vec(all)))?,
        };
        check_length(length, promised)?;
        let file = opened.map_err(unreadable)?;
        let variables = variables_in(file.root_group().map_err(unreadable)?, "");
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
        if netcdf.measured().is_empty() {
            refuse!(
                "the file has no variable on a grid, and none with a longitude and a latitude for each value"
            );
        }
        Ok(netcdf)
    }

    /// The variables that are maps or readings, and not coordinates or their bounds.
    fn measured(&self) -> Vec<&NcVariable> {
        let names =
            |variable| ["bounds", "climatology", "coordinates"].map(|attribute| text(variable, attribute));
        let helpers: Vec<_> = self.variables.iter().flat_map(names).flatten().collect();
        let helpers: Vec<_> = helpers.iter().flat_map(|names| names.split(' ')).map(short).collect();
        let is_measured = |variable: &&NcVariable| {
            is_numeric(variable)
                && ["cf_role", "sample_dimension", "instance_dimension"]
                    .iter()
                    .all(|name| variable.attribute(name).is_none())
                && !helpers.contains(&short(&variable.name))
                && !["_bnds", "_bounds"].iter().any(|ending| variable.name.ends_with(ending))
                && !matches!(role_of(variable), Some(Role::Longitude | Role::Latitude))
                && (self.track_of(variable).is_none() || role_of(variable) != Some(Role::Time))
                && !matches!(&variable.dimensions[..], [only] if short(&only.name) == short(&variable.name))
                && (extents(variable).count() >= 2 || self.track_of(variable).is_some())
        };
        let mut measured = self.variables.iter().filter(is_measured).collect();
        // Beside maps, a single line of positions is that of the satellite.
        narrow(&mut measured, |variable| extents(variable).count() >= 2 || self.is_sampled());
        measured
    }

    /// The names, with their groups only where two are alike.
    pub(crate) fn variables(&self) -> Vec<String> {
        let measured = self.measured();
        let is_shared =
            |name: &str| measured.iter().filter(|other| short(&other.name) == short(name)).count() > 1;
        let names = measured.iter().map(|variable| &variable.name);
        names.map(|name| if is_shared(name) { name } else { short(name) }.to_owned()).collect()
    }

    pub(crate) fn chosen(&self, choice: &Choice) -> Result<NcVariable> {
        let measured = self.measured();
        let path = choice.variable.as_deref().map(|path| path.trim_start_matches('/'));
        let by_path = measured.iter().position(|variable| Some(variable.name.as_str()) == path);
        Ok(measured[by_path.map_or_else(|| choice.variable_among(&self.variables()), Ok)?].clone())
    }

    /// The variables that may describe this one: first those that it names, and then those of the nearest groups.
    fn nearest(&self, variable: &NcVariable) -> impl Iterator<Item = &NcVariable> {
        let named = text(variable, "coordinates").unwrap_or_default();
        let mut all: Vec<_> = self.variables.iter().collect();
        all.sort_by_cached_key(|other| {
            let shared =
                other.name.split('/').zip(variable.name.split('/')).take_while(|(a, b)| a == b).count();
            (!named.split(' ').any(|name| short(name) == short(&other.name)), usize::MAX - shared)
        });
        all.into_iter()
    }

    /// The variables of numbers that have a value for each of this one's.
    pub(super) fn along(&self, variable: &NcVariable) -> impl Iterator<Item = &NcVariable> {
        let fits =
            |other: &NcVariable| extents(other).count() > 0 && extents(other).all(|own| has(variable, own));
        self.nearest(variable).filter(move |other| is_numeric(other) && fits(other))
    }

    pub(super) fn coordinate(&self, variable: &NcVariable, dimension: &NcDimension) -> Option<&NcVariable> {
        let is_along = |other: &&NcVariable| {
            is_numeric(other) && matches!(&other.dimensions[..], [only] if is_same(only, dimension))
        };
        let candidates = || self.nearest(variable).filter(is_along);
        candidates()
            .find(|other| short(&other.name) == short(&dimension.name))
            .or_else(|| candidates().find(|other| role_of(other).is_some()))
    }

    pub(super) fn axis_values(&self, coordinate: &NcVariable) -> Result<Vec<f64>> {
        Ok(self.file.read_variable_unpacked(&coordinate.name).map_err(unreadable)?.into_iter().collect())
    }

    /// The longitude and the latitude that go with a variable, and have all of these dimensions.
    pub(super) fn position(&self, variable: &NcVariable, over: &[&NcDimension]) -> Option<[&NcVariable; 2]> {
        let spans = |other: &&NcVariable| over.iter().all(|dimension| has(other, dimension));
        let find = |role| self.along(variable).filter(spans).find(|other| role_of(other) == Some(role));
        Some([find(Role::Longitude)?, find(Role::Latitude)?])
    }

    /// Whether the file says that it holds one of CF's discrete sampling geometries.
    fn is_sampled(&self) -> bool {
        let kind = self.file.global_attribute("featureType").ok().and_then(|kind| kind.value.as_string());
        kind.is_some_and(|kind| {
            ["point", "time", "traj", "prof"].iter().any(|start| kind.to_lowercase().starts_with(start))
        })
    }

    /// The longitude and the latitude of a variable that is a list of readings, and not a grid.
    pub(crate) fn track_of(&self, variable: &NcVariable) -> Option<[&NcVariable; 2]> {
        let [x, y] = self.position(variable, &[])?;
        let is_list = extents(x).all(|own| has(y, own)) && (extents(y).count() == 1 || self.is_sampled());
        let is_axis = |own: &NcDimension| self.coordinate(variable, own).and_then(role_of) == Some(Role::X);
        (is_list && !extents(variable).any(is_axis)).then_some([x, y])
    }

    /// The variable that states this one's system.
    pub(super) fn mapping<'a>(&'a self, variable: &'a NcVariable) -> Option<&'a NcVariable> {
        let named = text(variable, "grid_mapping").unwrap_or_default();
        let named = named.split([':', ' ']).next().map(short);
        let is_mapping = |other: &&NcVariable| {
            ["grid_mapping_name", "crs_wkt", "spatial_ref"].iter().any(|name| other.attribute(name).is_some())
        };
        // Tools that drop the attribute often keep the variable.
        let mapping = self.nearest(variable).find(|other| Some(short(&other.name)) == named);
        mapping
            .or(variable.attribute("esri_pe_string").map(|_| variable))
            .or_else(|| self.nearest(variable).find(is_mapping))
    }
}
