//! Derivatives by finite differences. An integer moves by whole steps.

use super::{Matrix, Profile, inside, positive};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

/// It probes one side if the award is exact, and both sides more widely if it has a grain.
pub(super) fn gradient(
    Solution { point, loss }: &Solution,
    hessian: Option<&Matrix>,
    profile: &Profile,
    objective: &mut Objective,
) -> Option<Point> {
    let both_sides = profile.grain > 0.0;
    let rise = profile.grain_at(*loss) * if both_sides { CENTRAL_RISE } else { FORWARD_RISE };
    let whole = objective.whole_steps();
    let moved = |axis: usize, way: f64| {
        let bend = hessian.map_or(USUAL_BEND * profile.scale, |hessian| hessian[(axis, axis)].abs());
        let reach = (rise / bend).sqrt().clamp(MIN_PROBE, MAX_PROBE);
        let run = way * if whole[axis] > 0.0 { whole[axis] * (reach / whole[axis]).ceil() } else { reach };
        let mut probe = point.clone();
        // At a bound, both probes go inwards.
        probe[axis] += if (0.0..=1.0).contains(&(point[axis] + run)) { run } else { -2.0 * run };
        inside(probe)
    };
    let mut chords = vec![Vec::new(); point.len()];
    for way in [1.0, -1.0] {
        // The second side also stands in for a first that could not be evaluated.
        let wanted = |&axis: &usize| both_sides || whole[axis] > 0.0 || chords[axis].is_empty();
        let axes: Vec<usize> = (0..point.len()).filter(wanted).collect();
        let probes: Vec<Point> = axes.iter().map(|&axis| moved(axis, way)).collect();
        for ((axis, probe), probed) in axes.into_iter().zip(&probes).zip(objective.batch(&probes)?) {
            let run = probe[axis] - point[axis];
            let slope = (probed - loss) / run;
            chords[axis].extend((probed < FAILED && slope.is_finite()).then_some((run, slope)));
        }
    }
    Some(Point::from_fn(point.len(), |axis, _| match chords[axis][..] {
        [(run, slope), (back, other)] if run != back => slope - run * (slope - other) / (run - back),
        [(run, slope), ..] if slope != 0.0 => {
            slope - 0.5 * run * hessian.map_or(0.0, |bends| bends[(axis, axis)])
        }
        _ => 0.0,
    }))
}

/// Adds the losses for one more of the `rows` of second differences. After the last it gives the Hessian, made
/// positive, or else the `old` one.
pub(super) fn hessian(
    Solution { point, loss }: &Solution,
    old: &Matrix,
    rows: &mut Vec<Vec<f64>>,
    profile: &Profile,
    objective: &mut Objective,
) -> Option<Option<Matrix>> {
    let reach = (HESSIAN_RISE * profile.grain_at(*loss) / old.diagonal().mean()).sqrt();
    let reach = reach.clamp(MIN_HESSIAN_PROBE, SAME_BASIN);
    let runs = objective
        .whole_steps()
        .zip_map(point, |whole, x| if whole > 0.0 { whole } else { reach }.copysign(0.5 - x));
    let moved = |from: &Point, axis: usize| from + Matrix::from_diagonal(&runs).column(axis);
    let beside = moved(point, rows.len());
    let probes = (0..=rows.len()).map(|axis| moved(&beside, axis)).chain([beside.clone()]);
    rows.push(objective.batch(&probes.collect::<Vec<Point>>())?);
    let difference = |i: usize, j: usize| rows[i.max(j)][i.min(j)] - rows[i][i + 1] - rows[j][j + 1] + loss;
    let measured = || Matrix::from_fn(runs.len(), runs.len(), |i, j| difference(i, j) / (runs[i] * runs[j]));
    Some((rows.len() == runs.len()).then(|| positive(measured()).unwrap_or_else(|| old.clone())))
}
