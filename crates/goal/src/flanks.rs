//! A reading that stands out from the ground around it may be from the flank of a narrow source. A smooth belief
//! takes it for the top of a low one, and would never go back.

use peakflock_core::{Sites, Vec2};

use crate::goal::quantile;

/// Raises the worth of the unread cells beside each such reading to `promise(share)`. The share is its rise over the
/// ground around it, as a part of the way from the field's background to `level`.
pub(crate) fn follow_up_flanks(sites: &Sites, level: f64, promise: impl Fn(f64) -> f64, worth: &mut [f64]) {
    let grid = sites.grid;
    let spacing = grid.spacing().max();
    let background = quantile(grid, &sites.median, 0.5).unwrap_or(level);
    // The sites off the grid are at the highest readings.
    for top in (grid.point_count()..worth.len()).filter(|&top| sites.median[top] < level) {
        let beside = |steps: [f64; 2]| grid.nearest(sites.positions[top] + spacing * Vec2::from(steps));
        let ring =
            [[2.0, 0.0], [-2.0, 0.0], [0.0, 2.0], [0.0, -2.0]].map(|steps| sites.median[beside(steps)]);
        let free = || ring.iter().filter(|median| !median.is_nan());
        let ground = free().sum::<f64>() / free().count() as f64;
        if sites.median[top] > ground {
            let promised = promise((sites.median[top] - ground) / (level - ground.min(background)));
            for cell in [-1.0, 0.0, 1.0]
                .into_iter()
                .flat_map(|up| [-1.0, 0.0, 1.0].map(|across| beside([across, up])))
            {
                let unread = (sites.gap[cell] / spacing).min(1.0).powi(2);
                if worth[cell] < promised * unread {
                    worth[cell] = promised * unread;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::{Grid, Maps};

    use super::*;

    #[test]
    fn only_unread_ground_beside_a_reading_that_stands_out_gains() {
        let grid = Grid::about([0.0, 0.0, 100.0, 100.0].into(), 51);
        let slope = grid.points().map(|point| 0.004 * point.x).collect();
        let mut sites = Sites::of_maps(&Maps::normal(grid, slope, vec![0.0; grid.point_count()]), |_| true);
        // The track runs along y = 50. The first reading is halfway to the level, and the second is on the slope.
        sites.gap = grid.points().map(|point| (point.y - 50.0).abs()).collect();
        sites.push(Vec2::new(20.0, 50.0), 0.54, [0.54; 2]);
        sites.push(Vec2::new(80.0, 50.0), 0.32, [0.32; 2]);
        let mut worth = vec![0.0; sites.median.len()];
        follow_up_flanks(&sites, 1.0, |share| share * share, &mut worth);
        for (place, expected) in
            [([20.0, 52.0], 0.25), ([20.0, 50.0], 0.0), ([20.0, 58.0], 0.0), ([80.0, 52.0], 0.0)]
        {
            assert!((worth[grid.nearest(place.into())] - expected).abs() < 1e-9, "{place:?}");
        }
    }
}
