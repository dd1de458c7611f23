//! `threshold`: where is the field over a limit, and how much of it is?

use peakflock_core::{Above, Findings, Grid, Sites, Z_95, mean_and_sd};
use peakflock_gp::vectorised;

use crate::{
    Answer, Draws, Field, Goal, Outlook,
    map::share_informed,
    normal::{chance_above, tail},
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
        let areas: Vec<f64> = (0..cells)
            .map(|cell| if sites.median[cell].is_nan() { 0.0 } else { area_around(&sites.grid, cell) })
            .collect();
        let free_area = areas.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let area: f64 = areas.iter().zip(&p_above).map(|(area, chance)| area * chance).sum();
        let share = area / free_area;
        let mut shares = Vec::new();
        Draws::new(sites).each(sites, |field| {
            let over = areas.iter().zip(field.values).filter(|(_, value)| **value > self.level);
            shares.push(over.map(|(area, _)| area).sum::<f64>() / free_area);
        });
        let reach = Z_95 * mean_and_sd(shares.into_iter())[1];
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
    fn worth(&self, sites: &Sites, outlook: Outlook, worth: &mut [f64]) {
        let informed = share_informed(sites);
        // An outline needs less optimism than a search: with all of it, four terrains were outlined 13% worse.
        let outlook = Outlook { widening: 0.5 * outlook.widening, ..outlook };
        vectorised(
            #[inline(always)]
            || {
                let beliefs =
                    sites.median.iter().zip(&sites.above).zip(sites.void.iter().zip(&sites.positions));
                for (worth, ((median, above), (gap, position))) in worth.iter_mut().zip(beliefs) {
                    let z = (median - self.level) / outlook.movement(*above);
                    *worth = (tail(z) + outlook.doubt) * informed(position, *gap);
                }
            },
        );
    }
}

/// The area that a point of the grid stands for, which at an edge is half a cell.
fn area_around(grid: &Grid, cell: usize) -> f64 {
    let [columns, rows] = grid.counts;
    let inside = |index: usize, count: usize| if index == 0 || index == count - 1 { 0.5 } else { 1.0 };
    grid.spacing().product() * inside(cell % columns, columns) * inside(cell / columns, rows)
}
