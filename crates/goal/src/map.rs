//! `map`: what is the field everywhere?

use peakflock_core::{Sites, Vec2, mean_and_sd};

use crate::{
    Answer, Field, Goal, Outlook,
    goal::{range, room},
};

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
    fn worth(&self, sites: &Sites, outlook: Outlook, worth: &mut [f64]) {
        let per_range = range(sites).recip();
        let informed = share_informed(sites);
        for (site, worth) in worth.iter_mut().enumerate() {
            let movement = outlook.movement(0.5 * (sites.below[site] + sites.above[site])) * per_range;
            let is_free = !sites.median[site].is_nan();
            *worth = if is_free {
                movement * movement * informed(&sites.positions[site], sites.void[site])
            } else {
                f64::NAN
            };
        }
    }
}

/// From a site's position and gap, the share of the region that a reading there speaks for: the ground that is nearer to it
/// than to any other, and at least its own cell.
pub(crate) fn share_informed(sites: &Sites) -> impl Fn(&Vec2, f64) -> f64 {
    let bounds = sites.grid.bounds;
    let cell = sites.grid.spacing().product();
    let per_area = sites.grid.bounds.size().product().recip();
    move |position, gap| (cell + room(bounds, position, gap).powi(2)) * per_area
}
