//! The place of a mission: the part of a scenario that is costly to prepare, and that no seed changes.

use std::sync::Arc;

use peakflock_core::{Bounds, Raster, Region, Vec2, Zone};
use peakflock_world::{Cells, Field, Shape, placement::open_water};
use serde::{Deserialize, Serialize};

use crate::{
    FieldKind, Invalid, Obstacle, Scenario,
    check::{self, require},
};

/// The region that the defaults are stated for.
pub const USUAL_BOUNDS: [f64; 4] = [0.0, 0.0, 100.0, 100.0];

/// What the files that a scenario names hold, in the local frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terrain {
    pub raster: Option<Raster>,
    pub fence: Vec<Zone>,
    pub no_go: Vec<Zone>,
}

#[derive(Clone)]
pub struct Site {
    pub region: Region,
    pub start: Vec2,
    pub(crate) field: Field,
}

impl Site {
    /// The scenario's positions must be in the same local frame as the terrain.
    pub fn new(scenario: &Scenario, terrain: Terrain) -> Result<Self, Invalid> {
        scenario.check()?;
        let Terrain { raster, fence, no_go } = terrain;
        let bounds = shared_bounds(scenario.region.bounds, raster.as_ref(), &fence)?;
        let obstacles = scenario.region.obstacles.iter().map(Obstacle::zone).chain(no_go).collect();
        let region = Region { bounds, fence, obstacles, gaps: raster.as_ref().and_then(Raster::gaps) };
        let no_room =
            || Invalid::new("region", "no part of it is inside the fence, clear of obstacles and with data");
        let start = match scenario.start() {
            Some(start) => {
                require(bounds.contains(start), "swarm.start", "is outside the region")?;
                let reason = "is in an obstacle, outside the fence or where the field has no data";
                require(region.is_free(start), "swarm.start", reason)?;
                start
            }
            None => open_water(&region, bounds.at(Vec2::repeat(0.1))).ok_or_else(no_room)?,
        };
        let field = match scenario.field_kind() {
            FieldKind::Peaks => Field::BuiltIn(Shape::Peaks),
            FieldKind::DriftingPeaks => Field::BuiltIn(Shape::DriftingPeaks),
            FieldKind::GaussianProcess => Field::BuiltIn(Shape::GaussianProcess),
            FieldKind::Plume => Field::BuiltIn(Shape::Plume),
            FieldKind::File => {
                let raster = raster.ok_or_else(|| Invalid::new("field.path", "was not read"))?;
                Field::Cells(Arc::new(Cells::new(raster, &region).ok_or_else(no_room)?))
            }
        };
        Ok(Self { region, start, field })
    }
}

/// The rectangle that the given bounds, the raster and the fence have in common.
fn shared_bounds(given: Option<Bounds>, raster: Option<&Raster>, fence: &[Zone]) -> Result<Bounds, Invalid> {
    given.map_or(Ok(()), check::bounds)?;
    let extremities = fence.iter().flat_map(|zone| match zone {
        Zone::Circle { centre, radius } => vec![centre.add_scalar(-radius), centre.add_scalar(*radius)],
        Zone::Polygon(rings) => rings.concat(),
    });
    let bounds = [given, raster.map(|raster| raster.bounds), Bounds::around(extremities)]
        .into_iter()
        .flatten()
        .reduce(|a, b| Bounds { min: a.min.sup(&b.min), max: a.max.inf(&b.max) })
        .unwrap_or(USUAL_BOUNDS.into());
    require(bounds.is_proper(), "region", "the bounds, the fence and the field do not overlap")?;
    check::bounds(bounds).map(|()| bounds)
}

impl Obstacle {
    pub fn zone(&self) -> Zone {
        match self.centre.zip(self.radius) {
            Some((centre, radius)) => Zone::Circle { centre: centre.into(), radius },
            None => Zone::Polygon(vec![self.polygon.iter().flatten().map(|&corner| corner.into()).collect()]),
        }
    }
}
