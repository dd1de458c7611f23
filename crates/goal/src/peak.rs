//! `peak` and `minimum`: where is the field highest, or lowest?

use peakflock_core::Sites;
use peakflock_gp::{numerics::exponential::decay, vectorised};

use crate::{
    Answer, Field, Goal, Outlook, TOLERANCE,
    flanks::follow_up_flanks,
    goal::{extremes, range, room},
    unseen::Unseen,
};

/// That of a logistic distribution of variance 1, which is √3 / π.
const LOGISTIC_SCALE: f64 = 0.551_328_895;

#[derive(Debug)]
pub(crate) struct Extreme {
    pub(crate) sign: f64,
    pub(crate) finest: f64,
}

impl Goal for Extreme {
    fn sign(&self) -> f64 {
        self.sign
    }

    /// The regret: how far the field at the estimate is under its maximum, as a share of its range.
    fn loss(&self, answer: &Answer, field: &Field) -> f64 {
        let [least, greatest] = extremes(field.values);
        let shortfall = greatest - field.at(answer.estimate.position());
        if shortfall <= 0.0 { 0.0 } else { (shortfall / (greatest - least)).min(1.0) }
    }

    fn worth(&self, sites: &Sites, outlook: Outlook, worth: &mut [f64]) {
        worth.fill(outlook.best);
        lift_over(sites, outlook, worth);
        let unseen = Unseen::among(sites, self.finest);
        // A source beside a lone reading must be both narrow and the highest, and then gains about the tolerance.
        follow_up_flanks(
            sites,
            outlook.best,
            |share| TOLERANCE * unseen.odds.powi(2) * share.powf(outlook.flank),
            worth,
        );
        add_discovery(sites, unseen, outlook, worth);
    }

    fn chance_of_unseen_source(&self, sites: &Sites) -> f64 {
        Unseen::among(sites, self.finest).chance(sites)
    }
}

/// Replaces each site's bar by how far a reading there is expected to lift the belief over it, as a share of the range.
/// The belief's move is given the exponential tail of a logistic distribution, since its variance is itself in doubt.
pub(crate) fn lift_over(sites: &Sites, outlook: Outlook, bars: &mut [f64]) {
    let per_range = range(sites).recip();
    let [least, greatest] = extremes(&sites.median);
    let middle = least.midpoint(greatest);
    let slope = outlook.tilt / (greatest - least).max(f64::MIN_POSITIVE.sqrt());
    vectorised(
        #[inline(always)]
        || {
            for (bar, (median, above)) in bars.iter_mut().zip(sites.median.iter().zip(&sites.above)) {
                let sd = above * (1.0 + slope * (median - middle));
                let scale = LOGISTIC_SCALE * outlook.movement(sd);
                let lift = scale * decay((median - *bar).abs() / scale) * per_range;
                *bar = if median.is_nan() { f64::NAN } else { lift };
            }
        },
    );
}

/// Widens each lift by the ground that its site speaks for, and adds the chance of a source that nothing has shown.
pub(crate) fn add_discovery(sites: &Sites, unseen: Unseen, outlook: Outlook, lifts: &mut [f64]) {
    let bounds = sites.grid.bounds;
    vectorised(
        #[inline(always)]
        || {
            for (lift, (gap, position)) in lifts.iter_mut().zip(sites.void.iter().zip(&sites.positions)) {
                let room = room(bounds, position, *gap);
                *lift =
                    *lift * (1.0 + outlook.breadth * room) + outlook.unseen * unseen.chance_of_finding(room);
            }
        },
    );
}
