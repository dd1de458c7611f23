//! Measuring a gradient: on one side if the award is exact, on both and more widely if it has a grain.

use serde::{Deserialize, Serialize};

use super::{Matrix, terrain::Terrain};
use crate::trials::{FAILED, Point, Trial, Trials};

const MIN_PROBE: f64 = 1e-8;
const MAX_PROBE: f64 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Slopes {
    slopes: Point,
    /// How far from the centre each slope really holds: half its probe's length, if that was one-sided.
    levers: Point,
    /// The curvature along each axis, if all were probed on both sides.
    pub(super) bends: Option<Point>,
}

impl Slopes {
    pub(super) fn measure(
        here: &Trial,
        curvature: Option<&Matrix>,
        terrain: &Terrain,
        trials: &mut Trials,
    ) -> Option<Self> {
        let (Trial { point, loss }, grain) = (here, terrain.grain_at(here.loss));
        let both_sides = terrain.grain > 0.0;
        let moved = |axis: usize, way: f64| {
            let bend = curvature.map_or(10.0 * terrain.scale, |curvature| curvature[(axis, axis)].abs());
            let reach =
                (if both_sides { 200.0 } else { 4.0 } * grain / bend).sqrt().clamp(MIN_PROBE, MAX_PROBE);
            let (mut probe, wanted) = (point.clone(), point[axis] + way * reach);
            // At a bound, both probes go inwards.
            probe[axis] =
                if (0.0..=1.0).contains(&wanted) { wanted } else { point[axis] - 2.0 * way * reach };
            probe
        };
        let mut chords = vec![Vec::new(); point.len()];
        for way in [1.0, -1.0] {
            // The second side also stands in for a first that could not be evaluated.
            let axes: Vec<usize> =
                (0..point.len()).filter(|&axis| both_sides || chords[axis].is_empty()).collect();
            let probes: Vec<Point> = axes.iter().map(|&axis| moved(axis, way)).collect();
            for ((axis, probe), probed) in axes.into_iter().zip(&probes).zip(trials.batch(&probes)?) {
                let run = probe[axis] - point[axis];
                chords[axis].extend(
                    Some((run, (probed - loss) / run)).filter(|chord| probed < FAILED && chord.1.is_finite()),
                );
            }
        }
        let (mut slopes, mut levers, mut bends) = (point.scale(0.0), point.scale(0.0), Vec::new());
        for (axis, chords) in chords.iter().enumerate() {
            match chords[..] {
                [(run, slope), (other_run, other_slope)] => {
                    let bend = 2.0 * (slope - other_slope) / (run - other_run);
                    bends.push(bend.max(10.0 * grain / (run * other_run).abs()));
                    slopes[axis] = slope - 0.5 * bend * run;
                }
                [(run, slope)] if slope != 0.0 => (slopes[axis], levers[axis]) = (slope, 0.5 * run),
                _ => {}
            }
        }
        Some(Self { slopes, levers, bends: (bends.len() == point.len()).then(|| Point::from_vec(bends)) })
    }

    pub(super) fn gradient(&self, curvature: Option<&Matrix>) -> Point {
        curvature.map_or_else(
            || self.slopes.clone(),
            |curvature| &self.slopes - self.levers.component_mul(&curvature.diagonal()),
        )
    }
}
