//! `hot-spots`: where are all the sources that rise over a level?

use peakflock_core::{Findings, Grid, HotSpot, Sites, Vec2};

use crate::{
    Answer, Field, Goal, Outlook,
    flanks::follow_up_flanks,
    goal::quantile,
    normal::{chance_above, chance_positive},
    peak::{add_discovery, lift_over},
    threshold::chances_above,
    unseen::Unseen,
};

/// Two tops are two sources if the field between them falls by this share of the lower one's height over the
/// background. It is Rayleigh's criterion for telling two stars apart.
const DIP: f64 = 0.26;
/// Less likely sources are not listed.
const LEAST_PROBABILITY: f64 = 0.05;

#[derive(Debug)]
pub(crate) struct HotSpots {
    pub(crate) level: f64,
    pub(crate) finest: f64,
}

/// A local top, and the highest pass from it to a higher one. Both are sites.
struct Summit {
    top: usize,
    pass: Option<usize>,
}

/// The local tops of the ground that stands over a floor.
struct Relief {
    /// Highest first.
    summits: Vec<Summit>,
    /// For each point of the grid that is over the floor, the summit whose slopes it is on.
    slopes: Vec<Option<usize>>,
    /// For each summit, the higher one that it joins at its pass, or itself.
    joins: Vec<usize>,
    background: f64,
}

impl Relief {
    /// Floods the field from the top down. It stops once a source at `level` has only the dip left to fall.
    fn new(grid: Grid, positions: &[Vec2], values: &[f64], level: f64) -> Self {
        let cells = grid.point_count();
        let background = quantile(grid, values, 0.5).unwrap_or(level).min(level);
        let floor = background + DIP * (level - background);
        let mut order: Vec<usize> = (0..values.len()).filter(|&site| values[site] > floor).collect();
        order.sort_unstable_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
        let mut relief =
            Self { summits: Vec::new(), slopes: vec![None; cells], joins: Vec::new(), background };
        let [columns, rows] = grid.counts;
        for site in order {
            let cell = if site < cells { site } else { grid.nearest(positions[site]) };
            if relief.slopes[cell].is_some() {
                continue;
            }
            let around = |middle: usize, count: usize| middle.saturating_sub(1)..count.min(middle + 2);
            let mut own = None;
            for row in around(cell / columns, rows) {
                for column in around(cell % columns, columns) {
                    let Some(other) = relief.slopes[row * columns + column] else { continue };
                    let [a, b] =
                        [*own.get_or_insert(other), other].map(|summit| relief.highest_joined(summit));
                    if a != b {
                        relief.joins[a.max(b)] = a.min(b);
                        relief.summits[a.max(b)].pass = Some(site);
                    }
                }
            }
            relief.slopes[cell] = own.or_else(|| {
                relief.joins.push(relief.summits.len());
                relief.summits.push(Summit { top: site, pass: None });
                relief.joins.last().copied()
            });
        }
        relief
    }

    fn highest_joined(&self, mut summit: usize) -> usize {
        while self.joins[summit] != summit {
            summit = self.joins[summit];
        }
        summit
    }

    /// By how much the fall from a summit to its pass is more than the dip.
    fn spare_dip(&self, summit: &Summit, values: &[f64]) -> f64 {
        let top = values[summit.top];
        summit.pass.map_or(f64::INFINITY, |pass| top - values[pass] - DIP * (top - self.background))
    }

    /// The summit of the source that a point of the grid belongs to.
    fn source_of(&self, cell: usize, values: &[f64]) -> Option<usize> {
        let mut summit = self.slopes[cell]?;
        while self.spare_dip(&self.summits[summit], values) < 0.0 {
            summit = self.joins[summit];
        }
        Some(summit)
    }
}

impl Goal for HotSpots {
    fn findings(&self, sites: &Sites) -> Findings {
        let p_above = Some(chances_above(sites, self.level));
        Findings { p_above, above: None, hot_spots: Some(self.hot_spots(sites)) }
    }

    fn hot_spots(&self, sites: &Sites) -> Vec<HotSpot> {
        let relief = Relief::new(sites.grid, &sites.positions, &sites.median, self.level);
        let listed = |summit: &Summit| {
            let sd = summit.pass.map_or(0.0, |pass| sites.below[summit.top].hypot(sites.above[pass]));
            let stands_alone = chance_positive(relief.spare_dip(summit, &sites.median), sd);
            let peak = sites.peak(summit.top);
            let probability = chance_above(sites, summit.top, self.level) * stands_alone;
            HotSpot { x: peak.x, y: peak.y, value: peak.value, probability }
        };
        relief.summits.iter().map(listed).filter(|spot| spot.probability >= LEAST_PROBABILITY).collect()
    }

    /// Sources missed, and spots that are false or repeated, as a share of those and the sources found. A spot
    /// counts as claimed from a probability of a half.
    fn loss(&self, answer: &Answer, field: &Field) -> f64 {
        let relief = Relief::new(field.grid, field.positions, field.values, self.level);
        let is_source = |summit: &Summit| {
            field.values[summit.top] > self.level && relief.spare_dip(summit, field.values) >= 0.0
        };
        let claimed = || answer.hot_spots.iter().filter(|spot| spot.probability >= 0.5);
        let mut found: Vec<usize> = claimed()
            .filter_map(|spot| relief.source_of(field.grid.nearest(Vec2::new(spot.x, spot.y)), field.values))
            .filter(|&summit| is_source(&relief.summits[summit]))
            .collect();
        found.sort_unstable();
        found.dedup();
        let all = relief.summits.iter().filter(|summit| is_source(summit)).count() + claimed().count()
            - found.len();
        (all - found.len()) as f64 / all.max(1) as f64
    }

    /// The expected lift over the level, or on the slopes of a known source over its top, and the chance of a new one.
    fn worth(&self, sites: &Sites, outlook: Outlook, worth: &mut [f64]) {
        let relief = Relief::new(sites.grid, &sites.positions, &sites.median, self.level);
        let top_of = |site: usize| {
            let cell =
                if site < relief.slopes.len() { site } else { sites.grid.nearest(sites.positions[site]) };
            Some(sites.median[relief.summits[relief.source_of(cell, &sites.median)?].top])
        };
        for (site, bar) in worth.iter_mut().enumerate() {
            *bar = top_of(site).map_or(self.level, |top| top.max(self.level));
        }
        lift_over(sites, outlook, worth);
        follow_up_flanks(sites, self.level, |share| share.powf(outlook.flank), worth);
        // The ground around a known source holds no other answer, so a lift speaks only for its own site.
        add_discovery(
            sites,
            Unseen::among(sites, self.finest),
            Outlook { unseen: outlook.sources, breadth: 0.0, ..outlook },
            worth,
        );
    }

    fn chance_of_unseen_source(&self, sites: &Sites) -> f64 {
        Unseen::among(sites, self.finest).chance(sites)
    }
}
