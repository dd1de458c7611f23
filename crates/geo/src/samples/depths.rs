//! Readings in layers, which one map must not mix.

use std::collections::BTreeSet;

use peakflock_core::{Bounds, Vec2, quantile};

use super::strays::thinned;
use crate::{Choice, Result, listed, mentions, quoted, refuse};

/// Words for the depth of the bed, which is a reading like any other.
const SOUNDINGS: &str = "bottom bed water total echo sounder sounding sonar secchi max seafloor optical snow";
/// Readings are at one place if they share a cell when their area is cut into this many a side.
const PLACES_A_SIDE: usize = 100;
/// The same for neighbouring tracks, of which an area may have few or many.
const NEIGHBOURHOODS_A_SIDE: [usize; 3] = [30, 10, 5];
/// Among fewer readings, any depths leave wide gaps.
const FEWEST_FOR_STEPS: usize = 50;
/// Metres by which waves move a sensor, or a hand misses the depth that it meant.
const SWELL: f64 = 0.25;

/// The depth or height of each reading.
pub(crate) struct Depths {
    pub(crate) label: String,
    pub(crate) values: Vec<f64>,
}

impl Depths {
    /// Which of these columns may tell layers apart. A height does so only when a level is asked for.
    pub(crate) fn among(labels: &[String], choice: &Choice) -> Option<usize> {
        let kinds = ["depth dep deph depsm depfm", "dbar", "z level altitude alt height pressure pres"];
        let is = |label: &String, kind| mentions(label, kind) && !mentions(label, SOUNDINGS);
        let mut kinds = kinds.into_iter().take(if choice.level.is_some() { 3 } else { 2 });
        kinds.find_map(|kind| labels.iter().position(|label| is(label, kind)))
    }

    /// Whether many places were read at several depths, or neighbouring tracks each keep to a depth of their own.
    /// An echo sounder's depth varies only from place to place, and passes through all those between.
    fn are_layers(&self, positions: &[Vec2]) -> Option<bool> {
        let range = self.span().map(|[shallow, deep]| deep - shallow).filter(|&range| range > 0.0)?;
        let bounds = Bounds::around(positions.iter().copied())?;
        let mixed = |side, spread| self.share_mixed(positions, bounds, side, spread);
        // A slope across the area spreads the depths in a cell by a twentieth of their range, and even layers by a quarter.
        let alternate = || NEIGHBOURHOODS_A_SIDE.into_iter().any(|side| mixed(side, range / 5.0) > 0.5);
        Some(mixed(PLACES_A_SIDE, range / 10.0) > 0.1 || (self.come_in_steps(range) && alternate()))
    }

    /// Whether most of the depths' `range` lies in gaps that hold hardly a reading.
    fn come_in_steps(&self, range: f64) -> bool {
        let percentile = |percent| quantile(thinned(&self.values), f64::from(percent) / 100.0);
        let depths: Vec<_> = (5..=95).filter_map(percentile).collect();
        let gaps = depths.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > range / 20.0);
        self.values.len() >= FEWEST_FOR_STEPS && gaps.sum::<f64>() > 0.6 * range
    }

    /// The share of the readings in cells, so many a side, whose depths stray from their mean by more than both
    /// `least_spread` and the swell.
    fn share_mixed(&self, positions: &[Vec2], bounds: Bounds, cells_a_side: usize, least_spread: f64) -> f64 {
        let side = cells_a_side + 1;
        let cell = |offset: f64| (offset / bounds.size().max() * cells_a_side as f64) as usize;
        let place = |at: &Vec2| cell(at.y - bounds.min.y) * side + cell(at.x - bounds.min.x);
        let rows = || positions.iter().map(place).zip(&self.values).filter(|(_, depth)| !depth.is_nan());
        // For each place: its readings, the sum of their depths, and the sum of their distances from its mean.
        let mut places = vec![[0.0; 3]; side * side];
        for (at, depth) in rows() {
            places[at] = [places[at][0] + 1.0, places[at][1] + depth, 0.0];
        }
        rows().for_each(|(at, depth)| places[at][2] += (depth - places[at][1] / places[at][0]).abs());
        let is_layered = |[count, sum, spread]: &&[f64; 3]| {
            let wobble = (0.3 * (sum / count).abs()).clamp(0.05, 0.8 * SWELL);
            spread / count > wobble.max(least_spread)
        };
        places.iter().filter(is_layered).map(|place| place[0]).sum::<f64>() / positions.len() as f64
    }

    /// The depths that all but the odd reading lie between.
    fn span(&self) -> Option<[f64; 2]> {
        Some([quantile(thinned(&self.values), 0.05)?, quantile(thinned(&self.values), 0.95)?])
    }

    /// The column and its depths, for a message.
    fn choices(&self) -> String {
        let known = thinned(&self.values).filter(|depth| !depth.is_nan());
        let tenths: BTreeSet<_> = known.map(|depth| (depth * 10.0).round() as i64).collect();
        let depths =
            tenths.iter().step_by(tenths.len() / 20 + 1).map(|&tenths| (tenths as f64 / 10.0).to_string());
        format!("{} has depths such as {}", quoted(self.label.trim()), listed(depths))
    }

    /// What to ask, if the readings are in layers.
    pub(super) fn question(&self, positions: &[Vec2]) -> Option<String> {
        let ask =
            "readings at one place, or on neighbouring tracks, differ by depth; pick a layer with --level";
        self.are_layers(positions)?.then(|| format!("{ask} ({})", self.choices()))
    }

    /// Whether each reading is in the layer at this level.
    pub(super) fn layer(&self, level: &str, positions: &[Vec2]) -> Result<Vec<bool>> {
        let wanted = level.trim().parse().unwrap_or(f64::NAN);
        let [shallow, deep] = self.span().unwrap_or_default();
        let reach = SWELL.max(0.02 * wanted.abs()).min(((deep - shallow) / 4.0).max(0.05));
        let within = |reach: f64| self.values.iter().map(move |depth| (depth - wanted).abs() < reach);
        let [kept, near] = [reach, 2.0 * reach].map(|reach| within(reach).filter(|&is| is).count());
        if kept == 0 {
            refuse!("there is no layer at {}; {}", quoted(level), self.choices());
        }
        // Layers along different tracks share no place, but each stands clear of the other depths.
        let stands_clear = 10 * (near - kept) < kept && kept < positions.len();
        if !stands_clear && self.are_layers(positions) != Some(true) {
            refuse!("--level has no effect, since readings at one place do not differ by depth");
        }
        Ok(within(reach).collect())
    }
}
