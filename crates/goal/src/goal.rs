//! The seam between a belief and the question that is asked of it.

use std::fmt::Debug;

use peakflock_core::{Bounds, Findings, Grid, HotSpot, Peak, Sites, Vec2};
use peakflock_gp::vectorised;

/// An answer is right while its loss is at most this.
pub const TOLERANCE: f64 = 0.1;

/// A question about a field.
pub trait Goal: Debug + Send + Sync {
    /// −1 for a goal about low values. Every other method sees the field multiplied by this.
    fn sign(&self) -> f64 {
        1.0
    }

    /// What the answer holds besides the best place and the map.
    fn findings(&self, _sites: &Sites) -> Findings {
        Findings::default()
    }

    /// The part of the findings that [`Goal::loss`] needs, since it is asked for every few ticks.
    fn hot_spots(&self, _sites: &Sites) -> Vec<HotSpot> {
        Vec::new()
    }

    /// How wrong an answer is, if the field is as given: 0 for perfect, and about 1 for useless.
    fn loss(&self, answer: &Answer, field: &Field) -> f64;

    /// Writes how far a reading at each site is expected to lower the loss. NaN marks a site that is not free.
    fn worth(&self, sites: &Sites, outlook: Outlook, worth: &mut [f64]);

    /// The chance that the field has a source which lies between all readings, and is no narrower than the goal
    /// allows for.
    fn chance_of_unseen_source(&self, _sites: &Sites) -> f64 {
        0.0
    }
}

/// What someone says of a field.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    /// The highest place.
    pub estimate: Peak,
    /// The value at each point of the field's grid.
    pub map: &'a [f64],
    pub hot_spots: &'a [HotSpot],
}

/// One whole field: the true one, or a draw from a belief. It is laid out as [`Sites`] are.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub grid: Grid,
    pub positions: &'a [Vec2],
    /// NaN outside the free region.
    pub values: &'a [f64],
}

impl Field<'_> {
    /// The value at a site off the grid, or else at the nearest point of the grid.
    pub fn at(&self, position: Vec2) -> f64 {
        let cells = self.grid.point_count();
        let mut extras = self.positions[cells..].iter().zip(&self.values[cells..]);
        let extra = extras.rfind(|(site, value)| **site == position && !value.is_nan());
        extra.map_or_else(|| self.values[self.grid.nearest(position)], |(_, value)| *value)
    }

    /// The free points of the grid, each with its value in `map` and in this field.
    pub(crate) fn beside(&self, map: &[f64]) -> impl Iterator<Item = (f64, f64)> + Clone {
        let pairs = map.iter().copied().zip(self.values.iter().copied()).take(self.grid.point_count());
        pairs.filter(|(_, value)| !value.is_nan())
    }
}

/// What a planner expects of its next reading.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// The value at the best place so far.
    pub best: f64,
    pub noise_sd: f64,
    /// The factor by which it takes the belief's doubts to be understated.
    pub widening: f64,
    /// How much more that factor is on the highest ground than on the lowest, as a share of its value midway.
    pub tilt: f64,
    /// How many times its bare chance the finding of an unseen source counts for.
    pub unseen: f64,
    /// How many more readings one is worth, for each unit of the gap that it lies in.
    pub breadth: f64,
    /// The same as `unseen`, for a goal that wants every source.
    pub sources: f64,
    /// The power that turns a lone reading's share of the way to a level into the chance of a source beside it.
    pub flank: f64,
    /// The least chance that a place is on the other side of a level.
    pub doubt: f64,
}

impl Outlook {
    /// How far one reading is expected to move the belief at a site that has this standard deviation.
    #[inline(always)]
    pub(crate) fn movement(self, sd: f64) -> f64 {
        let variance = (self.widening * sd).powi(2);
        variance / (variance + self.noise_sd.powi(2) + f64::MIN_POSITIVE).sqrt() + f64::MIN_POSITIVE
    }
}

/// The least and the greatest of some values, without those that are NaN.
pub(crate) fn extremes(values: &[f64]) -> [f64; 2] {
    const LANES: usize = 16;
    let widen = |[least, greatest]: [f64; 2], [low, high]: [f64; 2]| {
        [if low < least { low } else { least }, if high > greatest { high } else { greatest }]
    };
    vectorised(
        #[inline(always)]
        || {
            let (chunks, rest) = values.as_chunks::<LANES>();
            let mut least = [f64::INFINITY; LANES];
            let mut greatest = [f64::NEG_INFINITY; LANES];
            for chunk in chunks {
                for lane in 0..LANES {
                    [least[lane], greatest[lane]] = widen([least[lane], greatest[lane]], [chunk[lane]; 2]);
                }
            }
            let lanes = least.into_iter().zip(greatest).map(<[f64; 2]>::from);
            lanes.chain(rest.iter().map(|&value| [value; 2])).fold([f64::INFINITY, f64::NEG_INFINITY], widen)
        },
    )
}

/// About the range of the field, and never zero.
pub(crate) fn range(sites: &Sites) -> f64 {
    let [least, greatest] = extremes(&sites.median);
    greatest - least + extremes(&sites.above)[1] + f64::MIN_POSITIVE
}

/// The radius of the unread ground around a site. At a wall, half of its gap lies outside.
#[inline(always)]
pub(crate) fn room(bounds: Bounds, position: &Vec2, gap: f64) -> f64 {
    let least = |a: f64, b: f64| if a < b { a } else { b };
    let across = least(position.x - bounds.min.x, bounds.max.x - position.x);
    let up = least(position.y - bounds.min.y, bounds.max.y - position.y);
    least(gap, 0.5 * gap + least(across, up))
}

/// The value that this share of a field is under, from an even sample of its grid.
pub(crate) fn quantile(grid: Grid, values: &[f64], share: f64) -> Option<f64> {
    let cells = grid.point_count();
    let sample = values[..cells].iter().step_by((cells / 300) | 1).copied();
    let mut sample: Vec<f64> = sample.filter(|value| !value.is_nan()).collect();
    let rank = (share * sample.len().checked_sub(1)? as f64).round() as usize;
    Some(*sample.select_nth_unstable_by(rank, f64::total_cmp).1)
}
