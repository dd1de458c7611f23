//! `map`: what is the field everywhere?

use peakflock_core::{Sites, mean_and_sd};

use crate::{Answer, Field, Goal, Outlook, goal::extremes};

#[derive(Debug)]
pub(crate) struct WholeMap;

impl Goal for WholeMap {
    /// The mean squared error, over the field's variance.
    fn loss(&self, answer: &Answer, field: &Field) -> f64 {
        let (errors, values): (Vec<f64>, Vec<f64>) =
            field.beside(answer.map).map(|(said, real)| ((said - real).powi(2), real)).unzip();
        let error = errors.iter().sum::<f64>() / errors.len() as f64;
        if error == 0.0 { 0.0 } else { (error / mean_and_sd(values.into_iter())[1].powi(2)).min(1.0) }
    }

    /// The variance that a reading removes, by the area that it speaks for.
    fn worth(&self, sites: &Sites, _: &Answer, outlook: Outlook, worth: &mut [f64]) {
        let [least, greatest] = extremes(&sites.median);
        let per_range = (greatest - least + extremes(&sites.above)[1] + f64::MIN_POSITIVE).recip();
        let informed = share_informed(sites);
        for (site, worth) in worth.iter_mut().enumerate() {
            let movement = outlook.movement(0.5 * (sites.below[site] + sites.above[site])) * per_range;
            let is_free = !sites.median[site].is_nan();
            *worth = if is_free { movement * movement * informed(sites.gap[site]) } else { f64::NAN };
        }
    }
}

/// From a site's gap, the share of the region that a reading there speaks for: the ground that is nearer to it
/// than to any other, and at least its own cell.
pub(crate) fn share_informed(sites: &Sites) -> impl Fn(f64) -> f64 {
    let cell = sites.grid.spacing().product();
    let per_area = sites.grid.bounds.size().product().recip();
    move |gap| (cell + gap * gap) * per_area
}
