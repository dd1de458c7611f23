//! The place of a mission: the part of a scenario that is costly to prepare, and that no seed changes.

use std::sync::Arc;

use peakflock_core::{Bounds, InvalidSetting, Raster, Region, Vec2, Zone, require};
use peakflock_gp::PriorMap;
use peakflock_world::{Cells, Field, Shape, placement::free_start};
use serde::{Deserialize, Serialize};

use crate::{FieldKind, Obstacle, Scenario, check};

/// The region that the defaults are stated for.
pub const USUAL_BOUNDS: [f64; 4] = [0.0, 0.0, 100.0, 100.0];

/// What the files that a scenario names hold, in the local frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SiteFiles {
    pub raster: Option<Raster>,
    pub fence: Vec<Zone>,
    pub no_go: Vec<Zone>,
    pub prior: Option<PriorMap>,
    /// The metres in one unit of the local frame, if the files say.
    pub metres_per_unit: Option<f64>,
}

impl SiteFiles {
    /// The rectangle that the scenario's bounds, the raster and the fence have in common.
    pub fn bounds(&self, scenario: &Scenario) -> Result<Bounds, InvalidSetting> {
        let given = scenario.region.bounds;
        given.map_or(Ok(()), check::bounds)?;
        let bounds = [given, self.raster.as_ref().map(|raster| raster.bounds), Zone::around(&self.fence)]
            .into_iter()
            .flatten()
            .reduce(|a, b| a.shared_with(b))
            .unwrap_or(USUAL_BOUNDS.into());
        require(bounds.is_proper(), "region", "the bounds, the fence and the field do not overlap")?;
        check::bounds(bounds).map(|()| bounds)
    }

    /// Where agents may be, and what is mapped, within `bounds`.
    pub fn region(&self, scenario: &Scenario, bounds: Bounds) -> Region {
        let obstacles =
            scenario.region.obstacles.iter().map(Obstacle::zone).chain(self.no_go.clone()).collect();
        Region {
            fence: self.fence.clone().into(),
            obstacles,
            gaps: self.raster.as_ref().and_then(Raster::gaps),
            ..Region::open(bounds)
        }
    }
}

#[derive(Clone)]
pub struct Site {
    pub region: Region,
    pub start: Vec2,
    pub(crate) field: Field,
    /// The seconds from a field file's first time to its last, if it has several.
    pub field_seconds: Option<f64>,
    pub(crate) prior: Option<PriorMap>,
    pub(crate) metres_per_unit: f64,
}

impl Site {
    /// The scenario's positions must be in the same local frame as the files.
    pub fn new(scenario: &Scenario, files: SiteFiles) -> Result<Self, InvalidSetting> {
        scenario.check()?;
        let bounds = files.bounds(scenario)?;
        let region = files.region(scenario, bounds);
        let no_room = || {
            InvalidSetting::new(
                "region",
                "no part of it is inside the fence, clear of obstacles and with data",
            )
        };
        let start = match scenario.start() {
            Some(start) => {
                let key = if scenario.swarm.start.is_some() { "swarm.start" } else { "vehicle.home" };
                require(bounds.contains(start), key, "is outside the region")?;
                let reason = "is in an obstacle, outside the fence or where the field has no data";
                require(region.is_free(start), key, reason)?;
                start
            }
            None => free_start(&region, bounds.at(Vec2::repeat(0.1))).ok_or_else(no_room)?,
        };
        let times = files.raster.as_ref().map(|raster| &raster.layers[..]);
        let field_seconds =
            if let Some([first, .., last]) = times { Some(last.time - first.time) } else { None };
        let field = match scenario.field_kind() {
            FieldKind::Peaks => Field::BuiltIn(Shape::Peaks),
            FieldKind::DriftingPeaks => Field::BuiltIn(Shape::DriftingPeaks),
            FieldKind::GaussianProcess => Field::BuiltIn(Shape::GaussianProcess),
            FieldKind::Plume => Field::BuiltIn(Shape::Plume),
            FieldKind::File => {
                let raster = files.raster.ok_or_else(|| InvalidSetting::new("field.path", "was not read"))?;
                Field::Cells(Arc::new(Cells::new(raster, &region).ok_or_else(no_room)?))
            }
        };
        let metres_per_unit = files.metres_per_unit.unwrap_or(1.0);
        Ok(Self { region, start, field, field_seconds, prior: files.prior, metres_per_unit })
    }
}

impl Obstacle {
    fn zone(&self) -> Zone {
        match self.centre.zip(self.radius) {
            Some((centre, radius)) => Zone::Circle { centre: centre.into(), radius },
            None => Zone::Polygon(vec![self.polygon.iter().flatten().map(|&corner| corner.into()).collect()]),
        }
    }
}
