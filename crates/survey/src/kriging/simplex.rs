//! The simplex search of Nelder and Mead.

use nalgebra::DVector;

const MAX_STEPS_PER_DIMENSION: usize = 40;

/// Searches from the origin, in steps of about one, until the costs at the simplex's corners are within `tolerance`.
pub(super) fn minimise(dimensions: usize, tolerance: f64, cost: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let scored = |point: DVector<f64>| (cost(point.as_slice()), point);
    let corner = |index| scored(DVector::from_fn(dimensions, |axis, _| f64::from(axis + 1 == index)));
    let mut corners: Vec<_> = (0..=dimensions).map(corner).collect();
    for step in 0.. {
        corners.sort_by(|a, b| a.0.total_cmp(&b.0));
        let best = corners[0].0;
        let second_worst = corners[dimensions - 1].0;
        let worst = corners[dimensions].clone();
        if (worst.0 - best < tolerance && step >= dimensions) || step == MAX_STEPS_PER_DIMENSION * dimensions
        {
            break;
        }
        let centre =
            corners[..dimensions].iter().map(|corner| &corner.1).sum::<DVector<f64>>() / dimensions as f64;
        let beyond = |share: f64| scored(&centre + (&centre - &worst.1) * share);
        let reflected = beyond(1.0);
        let other = match reflected.0 {
            cost if cost < best => Some(beyond(2.0)),
            cost if cost < second_worst => None,
            cost => Some(beyond(if cost < worst.0 { 0.5 } else { -0.5 })),
        };
        corners[dimensions] = other.filter(|other| other.0 < reflected.0).unwrap_or(reflected);
        if corners[dimensions].0 >= worst.0 {
            corners[dimensions] = worst;
            for index in 1..=dimensions {
                corners[index] = scored((&corners[0].1 + &corners[index].1) / 2.0);
            }
        }
    }
    corners.swap_remove(0).1.data.into()
}
