//! How rough each part of the field is. Real fields are calm in some parts and wild in others, and each site's
//! surprise, given those before it, says which this is.

use peakflock_gp::vectorised;

use super::{kernel::Point, system::System};

/// Weights fall to a quarter at about the distance of this many sites, and the whole survey counts as `TRUST` sites.
/// These gave the best interval score on surveys cut from real fields; 8 sites, or twice the trust, cost up to 2%.
const WITNESSES: usize = 20;
const TRUST: f64 = 2.0;
/// The points that are weighed side by side, which fill the widest vector.
const WIDTH: usize = 8;

pub(super) struct Roughness {
    /// Each site, and its squared surprise.
    witnesses: Vec<(Point, f64)>,
    /// How far it is from one site to the last of its nearest witnesses.
    spacing: f64,
    /// The whole survey's unit of variance.
    usual: f64,
}

impl Roughness {
    /// Around `centre`, from a system that has sites.
    pub(super) fn of(system: &System, centre: Point, usual: f64) -> Self {
        let surprises = system.factor.innovations().iter().map(|[score, _]| score * score);
        // From a site, since the middle of a tile may be on a track or far from it.
        let middle =
            system.points().min_by_key(|site| (site - centre).norm_squared().to_bits()).unwrap_or(centre);
        let mut squares: Vec<_> = system.points().map(|site| (site - middle).norm_squared()).collect();
        let last = squares.len().min(WITNESSES) - 1;
        let spacing = squares.select_nth_unstable_by(last, f64::total_cmp).1.sqrt();
        Self { witnesses: system.points().zip(surprises).collect(), spacing, usual }
    }

    /// The unit of variance at each point. One in a wide gap asks as widely, since a calm stretch of the nearest track
    /// says little of it. Beyond the squared distance `horizon` from every site, the whole survey's unit takes over.
    pub(super) fn at(&self, points: &[Point], horizon: f64) -> Vec<f64> {
        let mut units = Vec::with_capacity(points.len());
        vectorised(
            #[inline(always)]
            || {
                for points in points.chunks(WIDTH) {
                    let mut axes = [[0.0; WIDTH]; 3];
                    for (lane, point) in points.iter().enumerate() {
                        for axis in 0..3 {
                            axes[axis][lane] = point[axis];
                        }
                    }
                    let mut gaps = [f64::MAX; WIDTH];
                    for (site, _) in &self.witnesses {
                        for (gap, square) in gaps.iter_mut().zip(squared_distances(&axes, site)) {
                            *gap = if *gap < square { *gap } else { square };
                        }
                    }
                    let mut reaches = gaps;
                    for reach in &mut reaches {
                        *reach = (self.spacing + reach.sqrt()).powi(2) + f64::MIN_POSITIVE;
                    }
                    let mut weights = gaps.map(|gap| TRUST * (1.0 + gap / horizon).powi(2));
                    let mut sums = weights.map(|weight| weight * self.usual);
                    for (site, surprise) in &self.witnesses {
                        let squares = squared_distances(&axes, site);
                        for lane in 0..WIDTH {
                            let weight = (reaches[lane] / (reaches[lane] + squares[lane])).powi(2);
                            weights[lane] += weight;
                            sums[lane] += weight * surprise;
                        }
                    }
                    units.extend((0..points.len()).map(|lane| sums[lane] / weights[lane]));
                }
            },
        );
        units
    }
}

#[inline(always)]
fn squared_distances(axes: &[[f64; WIDTH]; 3], site: &Point) -> [f64; WIDTH] {
    let mut squares = [0.0; WIDTH];
    for axis in 0..3 {
        for lane in 0..WIDTH {
            squares[lane] += (axes[axis][lane] - site[axis]).powi(2);
        }
    }
    squares
}
