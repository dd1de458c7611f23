//! Where agents begin and end.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use peakflock_core::{Grid, Region, Vec2};

use crate::Setup;

const GRID_SIDE: usize = 150;
const MAX_HALVINGS: i32 = 16;
/// Within this many spacings there is no room for another craft between.
const BESIDE: f64 = 2.0;

/// `wish` if it lies in the largest connected free part of the region, or else the nearest point of that part.
/// `None` if nothing is free.
pub fn free_start(region: &Region, wish: Vec2) -> Option<Vec2> {
    if region.is_open() {
        return Some(wish);
    }
    let inset = region.bounds.size().min() / (2 * GRID_SIDE) as f64;
    let grid = Grid::about(region.bounds.grown(-inset), GRID_SIDE);
    let mut seen: Vec<_> = grid.points().map(|point| !region.is_free(point)).collect();
    let mut largest = Vec::new();
    for first in 0..seen.len() {
        let part = flood(region, &grid, first, &mut seen);
        if part.len() > largest.len() {
            largest = part;
        }
    }
    // A point with room on every side is preferred to one on the shore.
    let rank = |&(point, exits): &(Vec2, usize)| (exits < 4, (point - wish).norm().to_bits());
    let (nearest, _) = largest.into_iter().min_by_key(rank)?;
    let stays = (nearest - wish).norm() <= grid.spacing().norm() && region.path_is_free(wish, nearest);
    Some(if stays { wish } else { nearest })
}

/// The unseen points that can be reached from `first`, each with the number of its free links.
fn flood(region: &Region, grid: &Grid, first: usize, seen: &mut [bool]) -> Vec<(Vec2, usize)> {
    let mut part = Vec::new();
    let mut frontier = Vec::new();
    if !std::mem::replace(&mut seen[first], true) {
        frontier.push(first);
    }
    while let Some(index) = frontier.pop() {
        let point = grid.point(index);
        let mut exits = 0;
        for step in [Vec2::x(), -Vec2::x(), Vec2::y(), -Vec2::y()] {
            let next = grid.nearest(point + step.component_mul(&grid.spacing()));
            if next != index && region.path_is_free(point, grid.point(next)) {
                exits += 1;
                if !std::mem::replace(&mut seen[next], true) {
                    frontier.push(next);
                }
            }
        }
        part.push((point, exits));
    }
    part
}

/// Places for `count` vehicles around `point`, which keep a craft's margin.
pub(crate) fn berths(setup: &Setup, point: Vec2, count: usize) -> Vec<Vec2> {
    let inset = setup.craft.map(|craft| setup.region.inset(craft.kept_margin()));
    let region = inset.as_ref().unwrap_or(&setup.region);
    start_points(region, region.foothold(point).unwrap_or(point), setup.spacing, count)
}

/// How many of the vehicles at these `positions` are not home. One is home if it lies beside `home`, or beside another that
/// is, and within the room that the fleet needs there.
pub(crate) fn stranded(setup: &Setup, home: Vec2, mut positions: Vec<Vec2>) -> usize {
    let berths = berths(setup, home, positions.len().max(1));
    // Craft that arrive from one side take as much room as in a corner, and a narrow channel may need more.
    let in_a_corner = setup.spacing * (positions.len() as f64).sqrt();
    let packed = berths.iter().map(|berth| (berth - home).norm()).fold(in_a_corner, f64::max);
    let room = packed + BESIDE * setup.spacing;
    let mut moorings = vec![berths[0]];
    while let Some(mooring) = moorings.pop() {
        let is_beside = |position: &mut Vec2| {
            (*position - mooring).norm() <= BESIDE * setup.spacing && (*position - home).norm() <= room
        };
        moorings.extend(positions.extract_if(.., is_beside));
    }
    positions.len()
}

/// Places for `count` agents on a lattice that grows outward from `start` through free space.
///
/// When the lattice is full, its spacing is halved. Asking for more places never moves the earlier ones.
fn start_points(region: &Region, start: Vec2, spacing: f64, count: usize) -> Vec<Vec2> {
    let mut start_points = vec![start];
    for halvings in 0..=MAX_HALVINGS {
        let step = spacing / 2_f64.powi(halvings);
        let at = |(i, j): (i64, i64)| start + step * Vec2::new(i as f64, j as f64);
        let clear_of_walls = region.bounds.grown(-step / 4.0);
        let mut seen = BTreeSet::from([(0, 0)]);
        let mut frontier = BinaryHeap::from([Reverse((0, (0, 0)))]);
        while start_points.len() < count
            && let Some(Reverse((_, (i, j)))) = frontier.pop()
        {
            let is_taken = if halvings == 0 { (i, j) == (0, 0) } else { i % 2 == 0 && j % 2 == 0 };
            if !is_taken {
                start_points.push(at((i, j)));
            }
            for next in [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)] {
                let next = (i + next.0, j + next.1);
                if !seen.contains(&next)
                    && clear_of_walls.contains(at(next))
                    && region.path_is_free(at((i, j)), at(next))
                {
                    seen.insert(next);
                    frontier.push(Reverse((next.0 * next.0 + next.1 * next.1, next)));
                }
            }
        }
    }
    start_points.resize(count, start);
    start_points
}

#[cfg(test)]
mod tests {
    use peakflock_core::Zone;

    use super::*;

    fn pond_and_lake() -> Region {
        let circle = |x, y, radius| Zone::Circle { centre: Vec2::new(x, y), radius };
        let fence = vec![circle(10.0, 10.0, 6.0), circle(60.0, 60.0, 30.0)];
        Region { fence: fence.into(), ..Region::open([0.0, 0.0, 100.0, 100.0].into()) }
    }

    #[test]
    fn a_start_on_land_or_in_a_pond_moves_to_the_near_shore_of_the_lake() {
        let region = pond_and_lake();
        for wish in [Vec2::new(10.0, 10.0), Vec2::new(20.0, 20.0)] {
            let start = free_start(&region, wish).unwrap();
            assert!(region.is_free(start) && (start - Vec2::new(39.0, 39.0)).norm() < 3.0, "{start:?}");
        }
        assert_eq!(free_start(&region, Vec2::new(55.5, 61.0)), Some(Vec2::new(55.5, 61.0)));
    }

    #[test]
    fn a_crowd_starts_apart_and_on_its_own_side() {
        let region = pond_and_lake();
        let start = Vec2::new(10.0, 10.0);
        let crowd = start_points(&region, start, 3.0, 100);
        assert_eq!(crowd[..9], start_points(&region, start, 3.0, 9));
        for (index, &berth) in crowd.iter().enumerate() {
            assert!(region.path_is_free(start, berth));
            let apart = if index < 9 { 3.0 } else { 0.75 };
            assert!(crowd[..index].iter().all(|other| (other - berth).norm() >= apart));
        }
    }
}
