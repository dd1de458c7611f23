//! One number for each site, and the passes that change all of them at once.
//!
//! Positions are measured from the agent, in the belief's lengths.

use peakflock_core::{Sites, Vec2};
use peakflock_gp::vectorised;

/// Keeps ground that is worth next to nothing in the running, and products clear of subnormal numbers.
const LEAST_WORTH: f64 = 1e-15;

#[derive(Clone, Debug, Default)]
pub(super) struct Scores {
    origin: Vec2,
    per_length: f64,
    xs: Vec<f32>,
    ys: Vec<f32>,
    /// Zero where a site is not free.
    values: Vec<f32>,
    /// How far the agent must go to each site.
    pub(super) journeys: Vec<f32>,
    spare: Vec<f32>,
}

impl Scores {
    pub(super) fn restart(&mut self, sites: &Sites, worth: &[f64], origin: Vec2, length: f64) {
        self.origin = origin;
        self.per_length = length.recip();
        let count = worth.len();
        let Self { xs, ys, values, journeys, spare, per_length, .. } = self;
        let [xs, ys, values, journeys, _] = [xs, ys, values, journeys, spare].map(|list| {
            list.resize(count, 0.0);
            &mut list[..count]
        });
        let per_length = *per_length;
        vectorised(
            #[inline(always)]
            move || {
                for (site, place) in sites.positions[..count].iter().enumerate() {
                    xs[site] = ((place.x - origin.x) * per_length) as f32;
                    ys[site] = ((place.y - origin.y) * per_length) as f32;
                    journeys[site] = (xs[site].powi(2) + ys[site].powi(2)).sqrt();
                    values[site] = if worth[site] >= 0.0 { (worth[site] + LEAST_WORTH) as f32 } else { 0.0 };
                }
            },
        );
    }

    fn local(&self, point: Vec2) -> [f32; 2] {
        ((point - self.origin) * self.per_length).cast().into()
    }

    /// Takes away nearly all of the scores at a point, and half of those `radius` from it.
    pub(super) fn avoid(&mut self, point: Vec2, radius: f64) {
        let per_radius = (radius * self.per_length).recip() as f32;
        self.scale_by_distance(
            &[point],
            #[inline(always)]
            |_, distance| 1.0 - (1.0 + ((distance * per_radius).powi(2) + 1e-3).powi(2)).recip(),
        );
    }

    /// Multiplies each score by one plus the part of `direction` that points at its site.
    pub(super) fn scale_along(&mut self, direction: Vec2) {
        let [across, up]: [f32; 2] = direction.cast().into();
        let Self { xs, ys, values, .. } = self;
        vectorised(
            #[inline(always)]
            || {
                for (value, (x, y)) in values.iter_mut().zip(xs.iter().zip(&*ys)) {
                    *value *= 1.0 + (x * across + y * up) / (x * x + y * y + 1e-12).sqrt();
                }
            },
        );
    }

    /// Multiplies each score by `factor(journey, distance)`, where the distance is to the nearest of `points`.
    #[inline(always)]
    pub(super) fn scale_by_distance(&mut self, points: &[Vec2], factor: impl Fn(f32, f32) -> f32) {
        self.measure_from(points);
        let Self { values, journeys, spare, .. } = self;
        vectorised(
            #[inline(always)]
            || {
                for (value, (journey, distance)) in values.iter_mut().zip(journeys.iter().zip(&*spare)) {
                    *value *= factor(*journey, *distance);
                }
            },
        );
    }

    /// The site with the best score for the time that it takes whichever of `points` is nearest.
    pub(super) fn best_for_any(&mut self, points: &[Vec2], visit: f32) -> Option<usize> {
        self.measure_from(points);
        let Self { values, journeys, spare, xs, ys, .. } = self;
        for (site, rate) in spare.iter_mut().enumerate() {
            let detour = journeys[site] - (xs[site].powi(2) + ys[site].powi(2)).sqrt();
            *rate = if detour < f32::MAX { values[site] / (visit + *rate) } else { 0.0 };
        }
        highest(spare)
    }

    pub(super) fn best(&self) -> Option<usize> {
        highest(&self.values)
    }

    /// Puts each site's distance to the nearest of `points` in `spare`.
    fn measure_from(&mut self, points: &[Vec2]) {
        let points: Vec<[f32; 2]> = points.iter().map(|&point| self.local(point)).collect();
        let Self { xs, ys, spare, .. } = self;
        vectorised(
            #[inline(always)]
            || {
                spare.fill(f32::MAX);
                for [x, y] in points {
                    for (least, (site_x, site_y)) in spare.iter_mut().zip(xs.iter().zip(&*ys)) {
                        *least = f32::from_bits(
                            least.to_bits().min(((site_x - x).powi(2) + (site_y - y).powi(2)).to_bits()),
                        );
                    }
                }
                spare.iter_mut().for_each(|squared| *squared = squared.sqrt());
            },
        );
    }
}

/// The first highest score, if any is positive. The bits of positive numbers are in their order.
fn highest(scores: &[f32]) -> Option<usize> {
    let most = vectorised(
        #[inline(always)]
        || scores.iter().fold(0, |most, score| most.max(score.to_bits())),
    );
    scores.iter().position(|score| score.to_bits() == most).filter(|_| most > 0)
}
