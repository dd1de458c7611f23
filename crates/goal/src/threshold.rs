//! `threshold`: where is the field over a limit, and how much of it is?

use peakflock_core::{Above, Findings, Sites, Z_95, mean_and_sd};
use peakflock_gp::vectorised;

use crate::{
    Answer, Draws, Field, Goal, Outlook,
    map::share_informed,
    normal::{chance_above, density_and_tail},
};

#[derive(Debug)]
pub(crate) struct Threshold {
    pub(crate) level: f64,
}

/// The chance of being over `level` at each point of the grid.
pub(crate) fn chances_above(sites: &Sites, level: f64) -> Vec<f64> {
    (0..sites.grid.point_count()).map(|site| chance_above(sites, site, level)).collect()
}

impl Goal for Threshold {
    fn findings(&self, sites: &Sites) -> Findings {
        let cells = sites.grid.point_count();
        let p_above = chances_above(sites, self.level);
        let free = || (0..cells).filter(|&cell| !sites.median[cell].is_nan());
        let count = free().count().max(1) as f64;
        let share = free().map(|cell| p_above[cell]).sum::<f64>() / count;
        let mut shares = Vec::new();
        Draws::new(sites).each(sites, |field| {
            shares.push(
                field.values[..cells].iter().filter(|&&value| value > self.level).count() as f64 / count,
            );
        });
        let reach = Z_95 * mean_and_sd(shares.into_iter())[1];
        let area = share * count / cells as f64 * sites.grid.bounds.size().product();
        let above = Above { share, low: (share - reach).max(0.0), high: (share + reach).min(1.0), area };
        Findings { p_above: Some(p_above), above: Some(above), hot_spots: None }
    }

    /// The misjudged area, over the sum of the areas that are said to be above and that are.
    fn loss(&self, answer: &Answer, field: &Field) -> f64 {
        let mut misjudged = 0_u32;
        let mut total = 0_u32;
        for (said, real) in field.beside(answer.map) {
            let [is_said, is_real] = [said, real].map(|value| value > self.level);
            misjudged += u32::from(is_said != is_real);
            total += u32::from(is_said) + u32::from(is_real);
        }
        f64::from(misjudged) / f64::from(total.max(1))
    }

    /// The chance that a reading moves its site to the other side, by the area that it speaks for.
    fn worth(&self, sites: &Sites, _: &Answer, outlook: Outlook, worth: &mut [f64]) {
        let informed = share_informed(sites);
        vectorised(
            #[inline(always)]
            || {
                let beliefs = sites.median.iter().zip(&sites.above).zip(&sites.gap);
                for (worth, ((median, above), gap)) in worth.iter_mut().zip(beliefs) {
                    let z = (median - self.level) / outlook.movement(*above);
                    *worth = density_and_tail(z).1 * informed(*gap);
                }
            },
        );
    }
}
