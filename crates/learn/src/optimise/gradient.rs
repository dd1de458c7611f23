//! Measuring a gradient: on one side if the award is exact, on both and more widely if it has a grain.
//! An integer is probed on both sides, by whole steps.

use serde::{Deserialize, Serialize};

use super::{geometry::Matrix, profile::Profile};
use crate::objective::{FAILED, Objective, Point, Solution};

const MIN_PROBE: f64 = 1e-8;
const MAX_PROBE: f64 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slopes {
    slopes: Point,
    /// How far from the centre each slope really holds: half its probe's length, if that was one-sided.
    levers: Point,
}

impl Slopes {
    pub(crate) fn measure(
        here: &Solution,
        curvature: Option<&Matrix>,
        profile: &Profile,
        objective: &mut Objective,
    ) -> Option<Self> {
        let Solution { point, loss } = here;
        let grain = profile.grain_at(here.loss);
        let both_sides = profile.grain > 0.0;
        let mut steps = vec![None; point.len()];
        objective.integers().for_each(|(axis, step)| steps[axis] = Some(step));
        let moved = |axis: usize, way: f64| {
            let bend = curvature.map_or(10.0 * profile.scale, |curvature| curvature[(axis, axis)].abs());
            let reach =
                (if both_sides { 200.0 } else { 4.0 } * grain / bend).sqrt().clamp(MIN_PROBE, MAX_PROBE);
            let reach = steps[axis].map_or(reach, |step| step * (reach / step).ceil());
            let mut probe = point.clone();
            let wanted = point[axis] + way * reach;
            // At a bound, both probes go inwards.
            probe[axis] = if (0.0..=1.0).contains(&wanted) {
                wanted
            } else {
                (point[axis] - 2.0 * way * reach).clamp(0.0, 1.0)
            };
            probe
        };
        let mut chords = vec![Vec::new(); point.len()];
        for way in [1.0, -1.0] {
            // The second side also stands in for a first that could not be evaluated.
            let axes: Vec<usize> = (0..point.len())
                .filter(|&axis| both_sides || steps[axis].is_some() || chords[axis].is_empty())
                .collect();
            let probes: Vec<Point> = axes.iter().map(|&axis| moved(axis, way)).collect();
            for ((axis, probe), probed) in axes.into_iter().zip(&probes).zip(objective.batch(&probes)?) {
                let run = probe[axis] - point[axis];
                chords[axis].extend(
                    Some((run, (probed - loss) / run)).filter(|chord| probed < FAILED && chord.1.is_finite()),
                );
            }
        }
        let mut slopes = point.scale(0.0);
        let mut levers = point.scale(0.0);
        for (axis, chords) in chords.iter().enumerate() {
            match chords[..] {
                [(run, slope), (other_run, other_slope)] if run != other_run => {
                    let bend = 2.0 * (slope - other_slope) / (run - other_run);
                    slopes[axis] = slope - 0.5 * bend * run;
                }
                [(run, slope), ..] if slope != 0.0 => {
                    slopes[axis] = slope;
                    levers[axis] = 0.5 * run;
                }
                _ => {}
            }
        }
        Some(Self { slopes, levers })
    }

    pub(crate) fn gradient(&self, curvature: Option<&Matrix>) -> Point {
        curvature.map_or_else(
            || self.slopes.clone(),
            |curvature| &self.slopes - self.levers.component_mul(&curvature.diagonal()),
        )
    }
}
