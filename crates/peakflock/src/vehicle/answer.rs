//! What a vehicle or a base believes, in figures, words and files.

use peakflock_core::{
    Grid, Maps, Peak, Result,
    figures::{level, place},
};
use peakflock_view::Backdrop;

use super::Job;
use crate::{Folder, export, findings::best_place};

/// Points along each side of a map, unless `model.grid` says. A simulated run has as many.
const MAP_SIDE: usize = 101;

impl Job {
    pub(super) fn grid(&self) -> Grid {
        let bounds = self.mission.region.bounds;
        self.mission.model.grid.map_or(Grid::about(bounds, MAP_SIDE), |counts| Grid { bounds, counts })
    }

    pub(super) fn backdrop(&self, title: &str) -> Backdrop {
        export::backdrop(title, &self.quantity, &self.mission.region, &self.frame)
            .with_goal(self.mission.goal)
            .in_units_of(Some(self.metres_per_unit))
    }

    /// From the local frame to the field's own coordinates.
    pub(super) fn in_file(&self, estimate: Peak) -> Peak {
        Peak::new(self.frame.to_file(estimate.position()), estimate.value)
    }

    /// Such as "peak" and "3 at (1, 2)", for an estimate in the local frame.
    pub(super) fn in_words(&self, estimate: Peak) -> (&'static str, String) {
        let at = place(self.in_file(estimate).position(), self.terms.region.scale());
        (
            best_place(self.mission.goal.kind),
            format!("{} at {at}", level(estimate.value, self.mission.noise_sd)),
        )
    }

    pub(super) fn export(&self, folder: &Folder, maps: &Maps, estimate: Peak) -> Result<()> {
        export::maps(folder, &self.frame, &self.mission.region, self.mission.goal, maps)?;
        export::peaks(folder, &self.frame, &[("estimate", estimate)])
    }
}
