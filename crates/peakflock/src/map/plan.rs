//! What is to be mapped: the readings, the area and the settings, in the local frame.

use anyhow::Result;
use peakflock_core::{Grid, Region, Vec2};
use peakflock_geo::{Frame, Samples, Source};
use peakflock_survey::{Readings, Survey};

use super::Args;
use crate::{
    failure::bad_input,
    field_file::{self, Choice},
};

/// The map has about this many points a side, unless `model.grid` is set.
const GRID_SIDE: usize = 128;

pub(super) struct Plan {
    pub(super) title: String,
    pub(super) choice: Choice,
    pub(super) samples: Samples,
    pub(super) frame: Frame,
    pub(super) positions: Vec<Vec2>,
    pub(super) region: Region,
    pub(super) grid: Grid,
}

impl Plan {
    pub(super) fn load(args: &Args) -> Result<Self> {
        let path = &args.readings;
        let choice = args.choice.clone();
        let Source::Samples(samples) = field_file::open(path, &choice)? else {
            return Err(bad_input(format!(
                "{} is a map already; `map` takes a table of readings, and `run --field` or `inspect` takes this",
                path.display()
            )));
        };
        field_file::tell(path, &samples.notes);
        let (frame, positions, bounds) = field_file::localise(path, &samples, None)?;
        let title = format!("Map of {}", path.file_name().unwrap_or_default().display());
        Ok(Self {
            title,
            choice,
            samples,
            frame,
            positions,
            region: Region::open(bounds),
            grid: Grid::about(bounds, GRID_SIDE),
        })
    }

    pub(super) fn readings(&self) -> Readings<'_> {
        Readings {
            positions: &self.positions,
            values: &self.samples.values,
            times: self.samples.times.as_deref(),
        }
    }

    pub(super) fn survey(&self) -> Result<Survey> {
        Ok(Survey::fit(self.readings(), None))
    }
}
