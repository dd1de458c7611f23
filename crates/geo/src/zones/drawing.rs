//! What a file of zones holds, whatever its format.

use geo::{Line, LineIntersection, line_intersection::line_intersection};
use peakflock_core::Vec2;
use rstar::RTree;

use crate::{Crs, Result, refuse};

const MAX_VERTICES: usize = 100_000;
/// As for a region's bounds. The library that joins polygons panics on far larger ones.
const MAX_COORDINATE: f64 = 1e12;

/// Rings, of which each one inside another is a hole in it.
pub(super) type Rings = Vec<Vec<Vec2>>;

#[derive(Default)]
pub(super) struct Drawing {
    /// The system, if the file states one.
    pub(super) crs: Option<Crs>,
    pub(super) polygons: Vec<Rings>,
    /// Only a flight plan says what its polygons are for. These are to be kept out of, and the others inside.
    pub(super) exclusions: Option<Vec<Rings>>,
}

impl Drawing {
    /// A line counts if it ends where it began. To skip one that does not would leave open what was meant to be shut.
    pub(super) fn add_lines(&mut self, lines: Rings) -> Result<()> {
        if lines.iter().any(|line| line.first() != line.last()) {
            return no_area("LineString that is not closed");
        }
        self.polygons.extend(lines.into_iter().map(|line| vec![line]));
        Ok(())
    }

    pub(super) fn rings(&mut self) -> impl Iterator<Item = &mut Vec<Vec2>> {
        self.polygons.iter_mut().chain(self.exclusions.iter_mut().flatten()).flatten()
    }

    pub(super) fn check_size(&mut self) -> Result<()> {
        if self.rings().any(|ring| ring.len() < 3 || !ring.iter().sum::<Vec2>().sum().is_finite()) {
            refuse!("a polygon needs at least three corners, each with two coordinates");
        }
        if let Some(corner) = self.rings().flatten().find(|corner| corner.amax() > MAX_COORDINATE) {
            refuse!("the corner ({:e}, {:e}) is beyond the limit of {MAX_COORDINATE:e}", corner.x, corner.y);
        }
        match self.rings().map(|ring| ring.len()).sum() {
            0 => refuse!("the file holds no polygon"),
            1..=MAX_VERTICES => Ok(()),
            count => {
                refuse!("{count} vertices are more than the limit of {MAX_VERTICES}; simplify the outlines")
            }
        }
    }
}

pub(super) fn no_area<T>(kind: impl std::fmt::Display) -> Result<T> {
    refuse!("a {kind} encloses no area; draw it as a polygon, or remove it")
}

/// A place where two edges of a closed ring cross.
pub(super) fn crossing(ring: &[Vec2]) -> Option<(f64, f64)> {
    let edge = |ends: &[Vec2]| Line::new((ends[0].x, ends[0].y), (ends[1].x, ends[1].y));
    let edges = RTree::bulk_load(ring.windows(2).map(edge).collect());
    edges.intersection_candidates_with_other_tree(&edges).find_map(|(a, b)| {
        match line_intersection(*a, *b)? {
            LineIntersection::SinglePoint { intersection: at, is_proper: true } => Some(at.x_y()),
            _ => None,
        }
    })
}
