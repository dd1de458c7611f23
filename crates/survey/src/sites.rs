//! A survey's beliefs, laid out for a goal to answer from.

use peakflock_core::{Grid, Region, Sites, Vec2};
use rstar::RTree;

use crate::{Belief, Readings};

/// The points of a grid with their `beliefs`, and in each cell the place of the highest reading if that is over
/// `level`, since a leak can be narrower than a cell.
pub(crate) fn for_level(
    level: f64,
    (grid, beliefs): (Grid, &[Belief]),
    posterior: impl Fn(&[Vec2]) -> Vec<Belief>,
    region: &Region,
    readings: Readings,
) -> Sites {
    let mut highest = vec![None::<(Vec2, f64)>; grid.point_count()];
    for (&place, &value) in readings.positions.iter().zip(readings.values) {
        let held = &mut highest[grid.nearest(place)];
        if held.is_none_or(|(_, held)| value > held) {
            *held = Some((place, value));
        }
    }
    let read = RTree::bulk_load(highest.iter().flatten().map(|(place, _)| [place.x, place.y]).collect());
    let mut sites = Sites::blank(grid, 0);
    for (site, (place, belief)) in grid.points().zip(beliefs).enumerate() {
        sites.set(site, place, if region.is_free(place) { belief.median } else { f64::NAN }, belief.interval);
        let nearest = read.nearest_neighbor([place.x, place.y]);
        sites.gap[site] = nearest.map_or(0.0, |&nearest| (Vec2::from(nearest) - place).norm());
    }
    let is_top = |&(place, value): &(Vec2, f64)| value > level && region.is_free(place);
    let tops: Vec<_> = highest.into_iter().flatten().filter(is_top).map(|(place, _)| place).collect();
    for (&place, belief) in tops.iter().zip(posterior(&tops)) {
        sites.push(place, belief.median, belief.interval);
    }
    sites
}
