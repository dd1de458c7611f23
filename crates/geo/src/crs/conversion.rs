//! Moves points from one system to another.

use peakflock_core::Vec2;
use proj4rs::{Proj, adaptors::transform_xy};

use super::{
    datum::{Shift, shift_at},
    system::{Crs, Definition, without},
};
use crate::{Error, Result, refuse};

/// Metres. An ellipsoid of this size belongs to a datum from the age of satellites, which needs no shift.
const MODERN_RADIUS: f64 = 6_378_137.0;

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

/// The PROJ string with the registry's shift for a place, instead of any that it names.
pub(super) fn shifted_near(definition: &Definition, place: Vec2) -> String {
    let Some(datum) = definition.datum.and_then(proj_core::lookup_datum_epsg) else {
        return definition.projection.clone();
    };
    let mut bare = without(&definition.projection, &["+towgs84", "+datum"]);
    if definition.projection.contains("+datum") {
        bare += &format!(" +a={} +b={}", datum.ellipsoid().semi_major_axis(), datum.ellipsoid().b());
    }
    match shift_at(datum.epsg(), place) {
        Shift::By(by) => {
            let terms = [by.dx(), by.dy(), by.dz(), by.rx(), by.ry(), by.rz(), by.ds()];
            format!("+towgs84={} {bare}", terms.map(|term| term.to_string()).join(","))
        }
        Shift::NoneHere => bare,
        Shift::Unlisted => definition.projection.clone(),
    }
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
    /// A warning, if this is an old datum for which no shift is known at the point.
    pub(crate) fn doubt_at(&self, point: Vec2) -> Option<String> {
        let Self::Defined(definition) = self else { return None };
        let radius = proj_core::lookup_datum_epsg(definition.datum?)?.ellipsoid().semi_major_axis();
        let is_shifted = shifted_near(definition, place_of(definition, point)?).contains("+towgs84");
        (!is_shifted && (radius - MODERN_RADIUS).abs() > 1.0).then(|| {
            format!(
                "no shift to WGS 84 is known here for the datum of {self}, so zones and results in degrees may be \
                 off by hundreds of metres; if you know one, give --crs a PROJ string with +towgs84"
            )
        })
    }

    /// Moves points from this system into another.
    pub fn convert(&self, to: &Self, points: &mut [Vec2]) -> Result<()> {
        let conversion = Conversion::new(self, to, points.first().copied().unwrap_or_default())?;
        points.iter_mut().try_for_each(|point| conversion.apply(*point).map(|moved| *point = moved))
    }
}
