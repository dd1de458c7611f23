//! Where a map lies: its outline, its obstacles and its real coordinates.

use std::{f64::consts::TAU, sync::Arc};

use peakflock_core::{Bounds, Grid, Region, Vec2, Zone};
use peakflock_goal::GoalSettings;
use serde::Serialize;

use crate::image::Image;

/// Stored positions count this many steps across the region, along each axis.
const STEPS: f64 = 10_000.0;
/// Points along each axis at which the field's own coordinates are stored. The page interpolates the rest.
const LATTICE_SIDE: usize = 17;
const GAPS_SIDE: usize = 256;
const CIRCLE_CORNERS: u32 = 48;
/// Corners of an outline that are closer than this many steps fall in one pixel.
const FINEST_DETAIL: i32 = 10;

/// A stored position.
pub(crate) type Spot = [i32; 2];

/// What is drawn around and over every map of one job.
#[derive(Clone, Serialize)]
pub struct Backdrop {
    #[serde(skip)]
    pub(crate) title: String,
    pub(crate) quantity: String,
    pub(crate) goal: GoalSettings,
    #[serde(skip)]
    pub(crate) region: Arc<Region>,
    pub(crate) bounds: Bounds,
    geographic: bool,
    metres: Option<f64>,
    /// In one tick.
    seconds: Option<f64>,
    lattice: Vec<Vec2>,
    fence: Vec<Vec<Vec<Spot>>>,
    obstacles: Vec<Vec<Vec<Spot>>>,
    gaps: Option<Image>,
}

impl Backdrop {
    /// `quantity` names what the field measures, with its unit if that is known.
    pub fn new(title: &str, quantity: &str, region: &Region) -> Self {
        let bounds = region.bounds;
        let outlines = |zones: &[Zone]| zones.iter().map(|zone| rings(bounds, zone)).collect();
        let gaps = region.gaps.as_ref().map(|mask| {
            let grid = Grid::about(bounds, GAPS_SIDE);
            let blocked: Vec<_> =
                grid.points().map(|point| f64::from(u8::from(mask.blocks(point)))).collect();
            Image::new(grid.counts, &blocked, None)
        });
        Self {
            title: title.to_owned(),
            quantity: quantity.to_owned(),
            goal: GoalSettings::default(),
            region: Arc::new(region.clone()),
            bounds,
            geographic: false,
            metres: None,
            seconds: None,
            lattice: lattice(bounds).collect(),
            fence: outlines(&region.fence),
            obstacles: outlines(&region.obstacles),
            gaps,
        }
    }

    /// Labels the maps with the coordinates that `to_field` gives: longitude and latitude if `geographic`.
    pub fn located(self, geographic: bool, to_field: impl Fn(Vec2) -> Vec2) -> Self {
        Self { geographic, lattice: lattice(self.bounds).map(to_field).collect(), ..self }
    }

    /// States how many metres are in one unit of those coordinates, if they are lengths and that is known.
    pub fn in_units_of(self, metres: Option<f64>) -> Self {
        Self { metres, ..self }
    }

    /// States how many seconds a tick lasts, if that is known.
    pub fn with_clock(self, seconds: Option<f64>) -> Self {
        Self { seconds, ..self }
    }

    /// Says which question the maps answer. Without this, it is where the peak is.
    pub fn with_goal(self, goal: GoalSettings) -> Self {
        Self { goal, ..self }
    }

    pub fn goal(&self) -> GoalSettings {
        self.goal
    }

    /// The metres in one unit of the local frame, if that is known.
    pub(crate) fn local_metres(&self) -> Option<f64> {
        if self.geographic { Some(1.0) } else { self.metres }
    }

    pub(crate) fn spot(&self, point: Vec2) -> Spot {
        spot(self.bounds, point)
    }
}

fn spot(bounds: Bounds, point: Vec2) -> Spot {
    (bounds.fractions(point) * STEPS).map(|steps| steps.round() as i32).into()
}

fn lattice(bounds: Bounds) -> impl Iterator<Item = Vec2> {
    Grid { bounds, counts: [LATTICE_SIDE; 2] }.points()
}

fn rings(bounds: Bounds, zone: &Zone) -> Vec<Vec<Spot>> {
    let outline = |corners: &mut dyn Iterator<Item = Vec2>| {
        let mut spots: Vec<_> = corners.map(|corner| spot(bounds, corner)).collect();
        spots.dedup_by(|a, b| {
            (0..2).all(|axis| a[axis].saturating_sub(b[axis]).saturating_abs() < FINEST_DETAIL)
        });
        spots
    };
    match zone {
        Zone::Polygon(rings) => rings.iter().map(|ring| outline(&mut ring.iter().copied())).collect(),
        Zone::Circle { centre, radius } => {
            let angles =
                (0..CIRCLE_CORNERS).map(|corner| TAU * f64::from(corner) / f64::from(CIRCLE_CORNERS));
            vec![outline(&mut angles.map(|angle| centre + *radius * Vec2::new(angle.cos(), angle.sin())))]
        }
    }
}
