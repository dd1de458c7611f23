//! The places of a map at which its error is measured.

use std::f64::consts::TAU;

use peakflock_core::{Region, Vec2};

/// This many give a root-mean-square error to about 3%, if errors are normal.
const PLACES: usize = 500;
/// A polygon with sides in this many directions is close to the convex hull.
const SIDES: usize = 32;

/// An even choice from a list of places.
pub(crate) fn thinned(places: &[Vec2]) -> Vec<Vec2> {
    places.iter().step_by(places.len().div_ceil(PLACES).max(1)).copied().collect()
}

/// Free places that lie among the readings, or the readings' own if they enclose next to nothing.
pub(crate) fn among(positions: &[Vec2], region: &Region) -> Vec<Vec2> {
    let sides: [_; SIDES] = std::array::from_fn(|side| {
        let (sin, cos) = (side as f64 * TAU / SIDES as f64).sin_cos();
        let outward = Vec2::new(cos, sin);
        let sampled = positions.iter().step_by(positions.len() / 10_000 + 1);
        (outward, sampled.map(|position| position.dot(&outward)).fold(f64::MIN, f64::max))
    });
    let is_enclosed = |place: &Vec2| sides.iter().all(|(outward, reach)| place.dot(outward) <= *reach);
    // Steps of the plastic number spread evenly, and fall in with no lattice of readings.
    let steps = Vec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);
    let tried = (1..100 * PLACES).map(|index| region.bounds.at((steps * index as f64).map(f64::fract)));
    let found: Vec<_> =
        tried.filter(is_enclosed).filter(|&place| region.is_free(place)).take(PLACES).collect();
    if found.len() == PLACES { found } else { thinned(positions) }
}
