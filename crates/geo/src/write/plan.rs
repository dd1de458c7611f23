//! A track as a QGroundControl `.plan`, which an autopilot follows by itself.

use geo::{Distance, Euclidean, Line, LineString, Point, Simplify};
use peakflock_core::{Bounds, Region, Vec2, Zone};
use serde_json::{Value, json};

use crate::{Earth, Result, circle_ring, refuse};

/// ArduPilot holds about 650 items on a common board, and PX4 at least 500.
const MOST_WAYPOINTS: usize = 490;
/// ArduPilot's smallest store for a fence.
const MOST_FENCE_CORNERS: usize = 70;
/// Metres. A receiver errs by more than the first, and the second is lost in a fence's margin.
const TRACK_TOLERANCE: f64 = 1.0;
const FENCE_TOLERANCE: f64 = 0.05;

// MAVLink's numbers.
const WAYPOINT: u32 = 16;
const RETURN_TO_LAUNCH: u32 = 20;
const TAKE_OFF: u32 = 22;
const CHANGE_SPEED: u32 = 178;
const FRAME_OF_NO_PLACE: u32 = 2;
const FRAME_ABOVE_HOME: u32 = 3;
const GENERIC_AUTOPILOT: u32 = 0;
const QUADROTOR: u32 = 2;
const BOAT: u32 = 11;

/// What the plans of one mission share.
pub struct FlightPlan<'a> {
    pub earth: Earth,
    /// No leg leaves this, unless the track itself does.
    pub kept_to: Region,
    pub region: &'a Region,
    pub metres_per_unit: f64,
    pub metres_per_second: f64,
    /// Metres above the launch, for a vehicle that flies.
    pub altitude: Option<f64>,
}

impl FlightPlan<'_> {
    /// The plan for a track in the local frame, and whether the region's fence was simple enough to go with it.
    pub fn of(&self, track: &[Vec2]) -> Result<(Value, bool)> {
        let waypoints = self.latitudes_first(&self.waypoints(track)?)?;
        let height = self.altitude.unwrap_or(0.0);
        let at = |command, [lat, lon]: [f64; 2]| {
            (command, FRAME_ABOVE_HOME, json!([0, 0, 0, null, lat, lon, height]))
        };
        let speed = json!([1, self.metres_per_second, -1, 0, 0, 0, 0]);
        let mut steps = Vec::from_iter(self.altitude.map(|_| at(TAKE_OFF, waypoints[0])));
        steps.push((CHANGE_SPEED, FRAME_OF_NO_PLACE, speed));
        steps.extend(waypoints.iter().map(|&place| at(WAYPOINT, place)));
        steps.extend(
            self.altitude.map(|_| (RETURN_TO_LAUNCH, FRAME_OF_NO_PLACE, json!([0, 0, 0, 0, 0, 0, 0]))),
        );
        let item = |(number, (command, frame, params)): (u32, _)| {
            json!({
                "type": "SimpleItem", "doJumpId": number, "command": command, "frame": frame, "params": params,
                "autoContinue": true,
            })
        };
        let fence = self.fence(track[0])?;
        let plan = json!({
            "fileType": "Plan",
            "version": 1,
            "groundStation": "peakflock",
            "mission": {
                "version": 2,
                "firmwareType": GENERIC_AUTOPILOT,
                "vehicleType": if self.altitude.is_some() { QUADROTOR } else { BOAT },
                "cruiseSpeed": self.metres_per_second,
                "hoverSpeed": self.metres_per_second,
                "plannedHomePosition": [waypoints[0][0], waypoints[0][1], 0],
                "items": (1..).zip(steps).map(item).collect::<Vec<_>>(),
            },
            "geoFence": { "version": 2, "circles": [], "polygons": fence.as_deref().unwrap_or_default() },
            "rallyPoints": { "version": 2, "points": [] },
        });
        Ok((plan, fence.is_some()))
    }

    /// As close to the track as an autopilot's store allows.
    fn waypoints(&self, track: &[Vec2]) -> Result<Vec<Vec2>> {
        let mut tolerance = TRACK_TOLERANCE / self.metres_per_unit;
        loop {
            let waypoints = thinned(track, tolerance, &self.kept_to);
            if waypoints.len() <= MOST_WAYPOINTS {
                return Ok(waypoints);
            }
            if tolerance > self.region.bounds.scale() {
                refuse!(
                    "the track needs more than an autopilot's {MOST_WAYPOINTS} waypoints; shorten the mission"
                );
            }
            tolerance *= 1.5;
        }
    }

    /// An autopilot keeps to all its inclusions at once, so only the one round the start is given.
    fn fence(&self, start: Vec2) -> Result<Option<Vec<Value>>> {
        let Bounds { min, max } = self.region.bounds;
        let rectangle = Zone::Polygon(vec![vec![min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]]);
        let holds_start = |zone: &&Zone| peakflock_core::Zones::from(vec![(*zone).clone()]).contains(start);
        let inside = self.region.fence.iter().find(holds_start).unwrap_or(&rectangle);
        let mut rings = self.rings(inside, true)?;
        for obstacle in self.region.obstacles.iter() {
            rings.extend(self.rings(obstacle, false)?.into_iter().take(1));
        }
        let fits = rings.iter().map(Vec::len).sum::<usize>() <= MOST_FENCE_CORNERS;
        let polygon = |(index, ring)| json!({ "version": 1, "inclusion": index == 0, "polygon": ring });
        Ok(fits.then(|| rings.into_iter().enumerate().map(polygon).collect()))
    }

    /// A zone's outline and holes, each without its first corner at its end.
    fn rings(&self, zone: &Zone, is_kept_to: bool) -> Result<Vec<Vec<[f64; 2]>>> {
        let open = |ring: &Vec<Vec2>| {
            let mut line: LineString = ring.iter().map(|at| (at.x, at.y)).collect();
            line.close();
            let corners = line.simplify(FENCE_TOLERANCE / self.metres_per_unit).0;
            self.latitudes_first(&corners[1..].iter().map(|at| Vec2::new(at.x, at.y)).collect::<Vec<_>>())
        };
        match zone {
            Zone::Polygon(rings) => rings.iter().map(open).collect(),
            Zone::Circle { centre, radius } => {
                // The edges between every eighth corner come 2% nearer to the centre than the corners are.
                let metres = radius * self.metres_per_unit * if is_kept_to { 1.0 } else { 1.02 };
                let ring = circle_ring(self.earth.to_degrees(*centre)?, metres, is_kept_to);
                Ok(vec![ring.iter().step_by(8).map(|at| [at.y, at.x]).collect()])
            }
        }
    }

    fn latitudes_first(&self, points: &[Vec2]) -> Result<Vec<[f64; 2]>> {
        points.iter().map(|&point| self.earth.to_degrees(point).map(|at| [at.y, at.x])).collect()
    }
}

/// Douglas and Peucker's method, in which a leg is also split if it leaves the region.
fn thinned(track: &[Vec2], tolerance: f64, region: &Region) -> Vec<Vec2> {
    let mut kept = vec![track[0]];
    let mut legs = vec![(0, track.len() - 1)];
    while let Some((from, to)) = legs.pop() {
        let leg = Line::new((track[from].x, track[from].y), (track[to].x, track[to].y));
        let stray = |at: usize| (at, Euclidean.distance(&Point::new(track[at].x, track[at].y), &leg));
        let farthest = (from + 1..to).map(stray).max_by(|a, b| a.1.total_cmp(&b.1));
        match farthest.filter(|&(_, by)| by > tolerance || !region.path_is_free(track[from], track[to])) {
            Some((at, _)) => legs.extend([(at, to), (from, at)]),
            None => kept.push(track[to]),
        }
    }
    kept.dedup();
    kept
}
