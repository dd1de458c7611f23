//! Moves points from one system to another.

use std::{cmp::Ordering, ops::Range};

use peakflock_core::Vec2;
use proj_core::{AreaOfUse, Coord, CoordinateOperation, CrsDef, GeographicCrsDef, OperationMethod};
use proj4rs::{Proj, adaptors::transform_xy};

use super::system::{Crs, Definition, WGS84, without};
use crate::{Error, Result, refuse};

/// Within a metre of WGS 84, and the only system to which some European datums have a shift.
const ETRS89: u16 = 4258;
/// The codes of the geographic systems through which a datum with no shift of its own may reach WGS 84.
const OLDER_SYSTEMS: Range<u16> = 4120..4770;

/// Three translations, three rotations and a scale.
type Terms = [f64; 7];

fn wgs84() -> Proj {
    Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("the library knows WGS 84")
}

pub(super) fn moved(from: &Proj, to: &Proj, point: Vec2) -> Option<Vec2> {
    let unit = |system: &Proj| if system.is_latlong() { 1_f64.to_radians() } else { 1.0 };
    let given = point * unit(from);
    let (x, y) = transform_xy(from, to, given.x, given.y).ok()?;
    Some(Vec2::new(x, y) / unit(to)).filter(|point| point.sum().is_finite())
}

/// The longitude and latitude of a point, near enough to choose a shift by.
pub(super) fn place_of(definition: &Definition, point: Vec2) -> Option<Vec2> {
    moved(&Proj::from_proj_string(&definition.projection).ok()?, &wgs84(), point)
}

/// The PROJ string with the registry's shift for a place, since a datum may have one for each country or coast. The
/// choice is PROJ's: the most accurate, then the most local, and no shift where none has been measured.
pub(super) fn shifted_near(definition: &Definition, place: Vec2) -> String {
    let with = |shift| format!("{shift} {}", without(&definition.projection, &["+towgs84"]));
    definition.datum.and_then(|datum| shift_of(datum, place)).map_or(definition.projection.clone(), with)
}

fn shift_of(datum: u32, place: Vec2) -> Option<String> {
    let place = Coord::new(place.x - 360.0 * (place.x / 360.0).round(), place.y);
    // The rotations are tiny, so two shifts in a row are their sum.
    let by_way_of = |code: u16| {
        let first = best(&shifts(datum, code), place)?;
        let second = best(&shifts(proj_core::lookup_datum_code_for_crs(code.into())?, WGS84), place)?;
        Some(std::array::from_fn(|term| first[term] + second[term]))
    };
    let written = |terms: Terms| format!("+towgs84={}", terms.map(|term| term.to_string()).join(","));
    match [WGS84, ETRS89].into_iter().map(|code| shifts(datum, code)).find(|direct| !direct.is_empty()) {
        Some(direct) => Some(best(&direct, place).map(written).unwrap_or_default()),
        None => OLDER_SYSTEMS.into_iter().find_map(by_way_of).map(written),
    }
}

/// The registry's shifts of seven parameters from a datum to a geographic system.
fn shifts(datum: u32, code: u16) -> Vec<(CoordinateOperation, Terms)> {
    let own = proj_core::lookup_datum_epsg(datum)
        .map(|datum| CrsDef::Geographic(GeographicCrsDef::new(0, datum, "")));
    let ends = own.zip(proj_core::lookup_epsg(code.into()));
    let with_terms = |operation: CoordinateOperation| match operation.method {
        OperationMethod::Helmert { params: by } if !operation.deprecated => {
            Some((operation, [by.dx(), by.dy(), by.dz(), by.rx(), by.ry(), by.rz(), by.ds()]))
        }
        _ => None,
    };
    ends.iter()
        .flat_map(|(own, other)| proj_core::operations_between(own, other))
        .filter_map(with_terms)
        .collect()
}

fn best(shifts: &[(CoordinateOperation, Terms)], place: Coord) -> Option<Terms> {
    let size = |area: &AreaOfUse| (area.east - area.west).rem_euclid(360.0) * (area.north - area.south);
    let ranked = shifts.iter().filter_map(|(operation, terms)| {
        let area = operation.areas_of_use.iter().find(|area| area.contains_point(place))?;
        let error = operation.accuracy.map_or(f64::MAX, |accuracy| accuracy.meters);
        Some(
            [f64::from(operation.superseded), error, size(area)]
                .into_iter()
                .chain(*terms)
                .collect::<Vec<_>>(),
        )
    });
    ranked.min_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal))?.last_chunk().copied()
}

pub(crate) struct Conversion {
    systems: [Crs; 2],
    /// None if the two are the same.
    projections: Option<[Proj; 2]>,
}

impl Conversion {
    /// `near` is one of the points, in the system that they come from.
    pub(crate) fn new(from: &Crs, to: &Crs, near: Vec2) -> Result<Self> {
        if from != to && [from, to].contains(&&Crs::Plain) {
            refuse!(
                "cannot convert from {from} to {to}; name the data's system with --crs, such as EPSG:32632, or set region.geographic if region.bounds is in degrees"
            );
        }
        let place = if let Crs::Defined(definition) = from { place_of(definition, near) } else { None };
        let projection = |crs: &Crs| {
            let Crs::Defined(definition) = crs else { return wgs84() };
            Proj::from_proj_string(&shifted_near(definition, place.unwrap_or(near)))
                .expect("it was read before")
        };
        let projections = (from != to).then(|| [from, to].map(projection));
        Ok(Self { systems: [from.clone(), to.clone()], projections })
    }

    pub(crate) fn apply(&self, point: Vec2) -> Result<Vec2> {
        self.projections.as_ref().map_or(Some(point), |[from, to]| moved(from, to, point)).ok_or_else(|| {
            let [from, to] = &self.systems;
            Error(format!("({}, {}) in {from} has no place in {to}", point.x, point.y))
        })
    }
}

impl Crs {
    /// Moves points from this system into another.
    pub fn convert(&self, to: &Self, points: &mut [Vec2]) -> Result<()> {
        let conversion = Conversion::new(self, to, points.first().copied().unwrap_or_default())?;
        points.iter_mut().try_for_each(|point| conversion.apply(*point).map(|moved| *point = moved))
    }
}
