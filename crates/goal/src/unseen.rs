//! Sources that no model can know of, because they lie between the readings.
//!
//! A source of width w is missed if no reading lies within w of it. It is as likely in one place as another, and every
//! doubling of its width is as likely as the next, from the finest that is asked for to twice that of the features that
//! have been seen. The odds that there is one are the share of the field's range that only its highest tenth reaches:
//! nearly even among sources on a flat background, and one to ten on a slope.

use std::f64::consts::PI;

use peakflock_core::Sites;

use crate::goal::{extremes, quantile};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Unseen {
    finest: f64,
    widest: f64,
    /// That there is one, before any gap is known.
    pub(crate) odds: f64,
    /// The same, for each unit of the logarithm of the width.
    density: f64,
    area: f64,
}

impl Unseen {
    pub(crate) fn among(sites: &Sites, finest: f64) -> Self {
        let widest = 2.0 * sites.length.max(finest);
        let [least, greatest] = extremes(&sites.median);
        let high_ground = quantile(sites.grid, &sites.median, 0.9).unwrap_or(least);
        let odds = if greatest > least { (greatest - high_ground) / (greatest - least) } else { 1.0 };
        Self {
            finest,
            widest,
            odds,
            density: odds / (widest / finest).ln(),
            area: sites.grid.bounds.size().product(),
        }
    }

    /// The chance that there is such a source, given that no reading has shown it.
    pub(crate) fn chance(self, sites: &Sites) -> f64 {
        let cells = sites.gap.iter().zip(&sites.median).take(sites.grid.point_count());
        let gaps = cells.filter(|(_, median)| !median.is_nan()).map(|(gap, _)| gap);
        // Products of a few stay finite, and spare most of the logarithms.
        let mut total = 0.0;
        let mut product = 1.0;
        let mut count = 0.0_f64;
        for gap in gaps {
            product *= gap.clamp(self.finest, self.widest) / self.finest;
            count += 1.0;
            if product > 1e100 {
                total += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        let odds = self.density * (total + product.ln()) / count.max(1.0);
        odds / (1.0 + odds)
    }

    /// About the chance that one reading shows such a source, where the nearest is `gap` away: the integral of πw² over
    /// the widths up to the gap, as a share of the area.
    #[inline(always)]
    pub(crate) fn chance_of_finding(self, gap: f64) -> f64 {
        0.5 * PI * self.density / self.area * gap * gap
    }
}
