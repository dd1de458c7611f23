//! What is to be mapped: the readings, the area and the settings, in the local frame.

use std::path::PathBuf;

use anyhow::Result;
use peakflock_core::{Bounds, Grid, Region, Vec2};
use peakflock_geo::{Crs, Frame, Outlines, Samples, Source};
use peakflock_sim::{Obstacle, Scenario, USUAL_BOUNDS};
use peakflock_survey::{Readings, Survey};

use super::Args;
use crate::{
    failure::bad_input,
    field_file::{self, Choice},
    scenario,
};

pub(super) struct Plan {
    pub(super) title: String,
    pub(super) choice: Choice,
    pub(super) samples: Samples,
    pub(super) frame: Frame,
    pub(super) positions: Vec<Vec2>,
    pub(super) region: Region,
    scenario: Scenario,
}

impl Plan {
    pub(super) fn load(args: &Args) -> Result<Self> {
        let (choice, overrides) = (args.choice.clone(), args.overrides.clone());
        let settings = scenario::Source { scenario: args.scenario.clone(), field: None, choice, overrides }
            .settings()?;
        let mut scenario: Scenario = settings.parse()?;
        scenario.check().map_err(scenario::explained(&settings))?;
        // A scenario that has a field file of its own says what to take from that file, and not from the readings.
        let choice = match scenario.field.path {
            Some(_) => args.choice.clone(),
            None => scenario::choice(&scenario.field, scenario.region.geographic),
        };

        let path = &args.readings;
        let Source::Samples(samples) = field_file::open(path, &choice)? else {
            return Err(bad_input(format!(
                "{} is a map already; `map` takes a table of readings, and `run --field` or `inspect` takes this",
                path.display()
            )));
        };
        field_file::tell(path, &samples.notes);
        let outlines = |key, path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| field_file::outlines(&settings.resolve(key, path), Some(&samples.crs)))
                .transpose()
        };
        let (fence, no_go) = (
            outlines("region.fence", &scenario.region.fence)?,
            outlines("region.no_go", &scenario.region.no_go)?,
        );
        let window = scenario.region.bounds.or(fence.as_ref().map(Outlines::bounds));
        let window = window.or_else(|| usual_bounds(&scenario, &samples));
        let (frame, positions, bounds) = field_file::localise(path, &samples, window)?;

        scenario.points_mut().for_each(|point| *point = frame.to_local((*point).into()).into());
        let zones =
            |outlines: Option<Outlines>| outlines.map_or_else(Vec::new, |outlines| outlines.zones(&frame));
        let obstacles = scenario.region.obstacles.iter().map(Obstacle::zone).chain(zones(no_go)).collect();
        Ok(Self {
            title: format!("Map of {}", path.file_name().unwrap_or_default().display()),
            region: Region { bounds, fence: zones(fence), obstacles, gaps: None },
            choice,
            samples,
            frame,
            positions,
            scenario,
        })
    }

    pub(super) fn grid(&self, survey: &Survey) -> Grid {
        let bounds = self.region.bounds;
        self.scenario.model.grid.map_or_else(|| survey.grid_over(bounds), |counts| Grid { bounds, counts })
    }

    pub(super) fn survey(&self) -> Survey<'_> {
        let Samples { values, times, .. } = &self.samples;
        let readings = Readings { positions: &self.positions, values, times: times.as_deref() };
        Survey::new(readings, &self.scenario.model, self.region.bounds, self.scenario.sensor.noise_sd)
    }
}

/// A `[model]` without `region.bounds` lies over the default region in a run, so it does here if the readings suit
/// that.
fn usual_bounds(scenario: &Scenario, samples: &Samples) -> Option<Bounds> {
    let (usual, own) = (Bounds::from(USUAL_BOUNDS), samples.bounds());
    let is_set_in_full = scenario.model.is_complete();
    let suits = usual.contains(own.min)
        && usual.contains(own.max)
        && (is_set_in_full || own.size().max() > usual.scale() / 4.0);
    (Survey::is_filtered(&scenario.model) && samples.crs == Crs::Plain && suits).then_some(usual)
}
