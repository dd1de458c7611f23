//! Sources that no model can know of, because they lie between the readings.
//!
//! A source of width w is missed if no reading lies within w of it. It is as likely in one place as another, and every
//! doubling of its width is as likely as the next, from the finest that is asked for to the side of the region. The
//! odds that there is one are even in a field of sources on a flat background, and one to four in a field that falls
//! as far under its median as it rises over it.

use std::f64::consts::PI;

use peakflock_core::Sites;

use crate::goal::{background, extremes};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Unseen {
    finest: f64,
    side: f64,
    /// The logarithm of the widest width over the finest.
    span: f64,
}

impl Unseen {
    pub(crate) fn new(finest: f64, side: f64) -> Self {
        Self { finest, side, span: (side / finest).ln().max(f64::MIN_POSITIVE) }
    }

    /// The chance that there is such a source, given that no reading has shown it.
    pub(crate) fn chance(self, sites: &Sites) -> f64 {
        let cells = sites.gap.iter().zip(&sites.median).take(sites.grid.point_count());
        let widths =
            cells.filter(|(_, median)| !median.is_nan()).map(|(gap, _)| gap.max(self.finest) / self.finest);
        // Products of a few stay finite, and spare most of the logarithms.
        let mut total = 0.0;
        let mut product = 1.0;
        let mut count = 0.0_f64;
        for width in widths {
            product *= width;
            count += 1.0;
            if product > 1e100 {
                total += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        let missed = ((total + product.ln()) / (count.max(1.0) * self.span)).min(1.0);
        let [least, greatest] = extremes(&sites.median);
        let rise = (greatest - background(sites.grid, &sites.median).unwrap_or(least)) / (greatest - least);
        let odds = missed * if rise >= 0.0 { rise.max(0.5).powi(2) } else { 1.0 };
        odds / (1.0 + odds)
    }

    /// The chance that one reading shows such a source, where the nearest is `gap` away: half the integral of
    /// πw² / side² over the widths up to the gap.
    #[inline(always)]
    pub(crate) fn chance_of_finding(self, gap: f64) -> f64 {
        0.25 * PI / (self.span.max(1.0) * self.side * self.side) * gap * gap
    }
}
