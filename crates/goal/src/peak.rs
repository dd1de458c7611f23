//! `peak` and `minimum`: where is the field highest, or lowest?

use peakflock_core::Sites;
use peakflock_gp::vectorised;

use crate::{Answer, Field, Goal, Outlook, goal::extremes, normal::expected_crossing, unseen::Unseen};

#[derive(Debug)]
pub(crate) struct Extreme {
    pub(crate) sign: f64,
    pub(crate) unseen: Unseen,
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

    fn worth(&self, sites: &Sites, answer: &Answer, outlook: Outlook, worth: &mut [f64]) {
        worth.fill(answer.estimate.value);
        worth_of_beating(sites, self.unseen, outlook, worth);
    }

    fn chance_of_unseen_source(&self, sites: &Sites) -> f64 {
        self.unseen.chance(sites)
    }
}

/// Replaces each site's bar by the worth of a reading there: how far it is expected to lift the belief over the
/// bar, as a share of the range, and the chance that it shows a source that nothing else has.
pub(crate) fn worth_of_beating(sites: &Sites, unseen: Unseen, outlook: Outlook, bars: &mut [f64]) {
    let [least, greatest] = extremes(&sites.median);
    let per_range = (greatest - least + extremes(&sites.above)[1] + f64::MIN_POSITIVE).recip();
    vectorised(
        #[inline(always)]
        || {
            let beliefs = sites.median.iter().zip(&sites.above).zip(&sites.gap);
            for (bar, ((median, above), gap)) in bars.iter_mut().zip(beliefs) {
                let lift = expected_crossing(median - *bar, outlook.movement(*above));
                *bar = lift * per_range + unseen.chance_of_finding(*gap);
            }
        },
    );
}
