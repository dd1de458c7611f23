//! Reads the files that a scenario names, and moves its positions to their local frame.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use peakflock_core::{Bounds, Vec2};
use peakflock_geo::{Crs, Frame};
use peakflock_response::Model;
use peakflock_sim::{FieldTable, Label, Scenario, Terrain};
use peakflock_swarm::Policy;

use super::explained;
use crate::{
    field_file::{self, Choice},
    settings::Settings,
};

pub(crate) struct Files {
    pub(crate) scenario: Scenario,
    pub(crate) terrain: Terrain,
    pub(crate) frame: Frame,
    pub(crate) quantity: String,
    pub(crate) policy: Option<Policy>,
}

impl Files {
    pub(crate) fn read(settings: &Settings) -> Result<Self> {
        let mut scenario: Scenario = settings.parse()?;
        scenario.check().map_err(explained(settings))?;
        let path_of = |key: &str, path: &Option<PathBuf>| -> Result<Option<PathBuf>> {
            let Some(path) = path.as_ref().map(|path| settings.resolve(key, path)) else { return Ok(None) };
            let cannot =
                |error| settings.invalid(key, format_args!("cannot read {}: {error}", path.display()));
            fs::metadata(&path).map_err(cannot)?;
            Ok(Some(path))
        };
        let (region, field) = (&scenario.region, &scenario.field);
        let fence = path_of("region.fence", &region.fence)?;
        let (mut terrain, mut quantity) = (Terrain::default(), "value".to_owned());
        let frame = if let Some(path) = path_of("field.path", &field.path)? {
            let file =
                field_file::load(&path, &choice(field, region.geographic), region.bounds, fence.as_deref())?;
            (terrain.raster, terrain.fence) = (Some(file.raster), file.fence);
            quantity = file.units.map_or(file.name.clone(), |units| format!("{} ({units})", file.name));
            file.frame
        } else {
            if field.variable.is_some() {
                return Err(
                    settings.invalid("field.variable", "needs a field file: set field.path or --field")
                );
            }
            let frame = match (region.bounds, &fence) {
                (Some(bounds), _) if region.geographic => {
                    Frame::around(Crs::LonLat, corners(bounds, settings)?)
                }
                (Some(_), _) => Frame::default(),
                (None, Some(fence)) => field_file::fence_alone(fence)?.0,
                (None, None) if region.geographic => {
                    return Err(settings.invalid("region.geographic", "needs region.bounds or region.fence"));
                }
                (None, None) => Frame::default(),
            };
            terrain.fence = fence.map_or(Ok(Vec::new()), |path| field_file::zones(&path, &frame))?;
            frame
        };
        if let Some(path) = path_of("region.no_go", &region.no_go)? {
            terrain.no_go = field_file::zones(&path, &frame)?;
        }
        let policy = path_of("swarm.policy", &scenario.swarm.policy)?
            .map(|path| {
                read_policy(&path)
                    .map_err(|error| settings.invalid("swarm.policy", format_args!("{error:#}")))
            })
            .transpose()?;
        scenario.region.bounds = scenario.region.bounds.map(|bounds| frame.local_bounds(bounds));
        for point in scenario.points_mut() {
            *point = frame.to_local((*point).into()).into();
        }
        Ok(Self { scenario, terrain, frame, quantity, policy })
    }
}

pub(crate) fn choice(field: &FieldTable, geographic: bool) -> Choice {
    let text = |label: &Option<Label>| label.as_ref().map(|label| label.0.clone());
    Choice {
        variable: text(&field.variable),
        level: text(&field.level),
        columns: text(&field.columns),
        crs: text(&field.crs).or(geographic.then(|| "EPSG:4326".to_owned())),
    }
}

fn read_policy(path: &Path) -> Result<Policy> {
    let Model { award, network, .. } = Model::from_json(&fs::read_to_string(path)?)?;
    let is_for_a_swarm = matches!(award.as_str(), "navigation" | "program");
    ensure!(is_for_a_swarm, "the model was learnt for the award {award}, and not for navigation");
    Ok(Policy::new(network)?)
}

fn corners(bounds: Bounds, settings: &Settings) -> Result<[Vec2; 2]> {
    let corners = [bounds.min, bounds.max];
    if corners.iter().any(|corner| corner.x.abs() > 360.0 || corner.y.abs() > 90.0) {
        return Err(settings.invalid("region.bounds", "must be [west, south, east, north] in degrees"));
    }
    Ok(corners)
}
