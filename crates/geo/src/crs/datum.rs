//! The EPSG registry's shift from a datum to WGS 84, chosen as PROJ chooses it when it has no grid files.

use std::ops::Range;

use peakflock_core::Vec2;
use proj_core::{
    AreaOfUse, Coord, CoordinateOperation, CrsDef, GeographicCrsDef, HelmertParams, OperationMethod,
    OperationStep, OperationStepDirection,
};

/// WGS 84, and ETRS89, which is within a metre of it and is the only system to which some European datums have a shift.
const MODERN_SYSTEMS: [u32; 2] = [4326, 4258];
/// The codes of the geographic systems through which a datum with no shift of its own may reach WGS 84.
const OLDER_SYSTEMS: Range<u32> = 4120..4770;
/// Greek, Greek (Athens) and Anguilla 1957. Their shifts add to the latitude, and the library omits that step.
pub(super) const UNSHIFTABLE: [u32; 3] = [6120, 6815, 6600];
/// It omits a change of meridian too. That is part of the projection, but for these steps from MGI (Ferro) and Tokyo
/// 1892, which turn the Earth by so many further seconds of arc.
const TURNS: [(u32, f64); 2] = [(3913, 14.0), (5134, 10.405)];

pub(super) enum Shift {
    By(HelmertParams),
    /// The datum's shifts were all measured elsewhere.
    NoneHere,
    Unlisted,
}

/// A datum may have a shift for each country or coast, so this is the one at a longitude and a latitude.
pub(super) fn shift_at(datum: u32, place: Vec2) -> Shift {
    let place = Coord::new(place.x - 360.0 * (place.x / 360.0).round(), place.y);
    let by_way_of = |code: u32| {
        let first = best(&shifts(datum, code), place)?;
        let second = best(&shifts(proj_core::lookup_datum_code_for_crs(code)?, MODERN_SYSTEMS[0]), place)?;
        first.compose_approx(&second).ok()
    };
    match MODERN_SYSTEMS.into_iter().map(|code| shifts(datum, code)).find(|direct| !direct.is_empty()) {
        Some(direct) => best(&direct, place).map_or(Shift::NoneHere, Shift::By),
        None => OLDER_SYSTEMS.into_iter().find_map(by_way_of).map_or(Shift::Unlisted, Shift::By),
    }
}

pub(super) fn has_own_shift(datum: u32) -> bool {
    !shifts(datum, MODERN_SYSTEMS[0]).is_empty()
}

/// The current shifts of seven parameters from a datum to a geographic system, whichever way round they are listed.
fn shifts(datum: u32, code: u32) -> Vec<(CoordinateOperation, HelmertParams)> {
    let own =
        proj_core::lookup_datum_epsg(datum).map(|own| CrsDef::Geographic(GeographicCrsDef::new(0, own, "")));
    let Some((own, other)) = own.zip(proj_core::lookup_epsg(code)) else { return Vec::new() };
    let listed = |from, to| {
        let current =
            proj_core::operations_between(from, to).into_iter().filter(|it| !it.deprecated && !it.superseded);
        current.filter_map(|operation| parameters(&operation).map(|by| (operation, by)))
    };
    listed(&own, &other)
        .chain(listed(&other, &own).map(|(operation, by)| (operation, by.inverse())))
        .collect()
}

fn parameters(operation: &CoordinateOperation) -> Option<HelmertParams> {
    let of_step = |step: &OperationStep| {
        if let Some(&(_, turn)) = TURNS.iter().find(|(code, _)| *code == step.operation_id.0) {
            return Some(HelmertParams::new(0.0, 0.0, 0.0, 0.0, 0.0, turn, 0.0).ok());
        }
        let by = parameters(&proj_core::lookup_operation(step.operation_id)?);
        Some(if step.direction == OperationStepDirection::Forward { by } else { by.map(|by| by.inverse()) })
    };
    match &operation.method {
        OperationMethod::Helmert { params } => Some(*params),
        OperationMethod::Concatenated { steps } => {
            steps.iter().filter_map(of_step).reduce(|first, next| first?.compose_approx(&next?).ok())?
        }
        _ => None,
    }
}

/// Of those that hold at the place, the most accurate and then the most local.
fn best(shifts: &[(CoordinateOperation, HelmertParams)], place: Coord) -> Option<HelmertParams> {
    let size = |area: &AreaOfUse| (area.east - area.west).rem_euclid(360.0) * (area.north - area.south);
    let ranked = shifts.iter().filter_map(|(operation, by)| {
        let area = operation.areas_of_use.iter().find(|area| area.contains_point(place))?;
        let error = operation.accuracy.map_or(f64::MAX, |accuracy| accuracy.meters);
        Some(((error, size(area)), *by))
    });
    ranked.reduce(|best, other| if other.0 < best.0 { other } else { best }).map(|(_, by)| by)
}
