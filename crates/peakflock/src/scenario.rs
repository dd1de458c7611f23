//! Reads the files that a scenario names, and moves its positions to their local frame.

use std::{
    fs,
    path::{Path, PathBuf},
};

use peakflock_core::{Bounds, Result, Vec2, bad_input, figures::period};
use peakflock_geo::{Choice, Crs, Field, Frame, Limits};
use peakflock_response::Model;
use peakflock_sim::{FieldTable, Label, Scenario, SiteFiles, USUAL_BOUNDS};
use peakflock_swarm::Policy;

use crate::{Settings, field_file, prior};

/// A scenario with its files read, and everything in the local frame.
pub(crate) struct Loaded {
    pub(crate) scenario: Scenario,
    pub(crate) files: SiteFiles,
    pub(crate) frame: Frame,
    /// What the field is a field of, with its units.
    pub(crate) quantity: String,
    pub(crate) policy: Option<Policy>,
}

impl Loaded {
    pub(crate) fn read(settings: &Settings) -> Result<Self> {
        let mut scenario = parse(settings)?;
        let Scenario { region, field, swarm, .. } = &scenario;
        let mut quantity = "value".to_owned();
        let mut raster = None;
        let (fence, frame) = if let Some(path) = path_of(settings, "field.path", &field.path)? {
            let choice = choice(field, region.geographic)?;
            let source = field_file::open(settings, &path, &choice)?;
            let fence = Fence::read(settings, &scenario, Some(source.crs()))?;
            let field = field_file::field(&path, source, choice.level.as_deref(), fence.window)?;
            if scenario.has_own_time() {
                tell_of_clock(&path, &field, &scenario);
            }
            quantity = field.units.map_or(field.name.clone(), |units| format!("{} ({units})", field.name));
            raster = Some(field.raster);
            (fence, field.frame)
        } else {
            let choices = [&field.variable, &field.level, &field.columns, &field.crs];
            let keys = ["field.variable", "field.level", "field.columns", "field.crs"];
            if let Some((key, _)) = keys
                .into_iter()
                .zip(choices)
                .find(|(_, choice)| choice.is_some() && scenario.model.prior.is_none())
            {
                return Err(settings.invalid(key, "needs a field file: set field.path or --field"));
            }
            let stated = match region.bounds {
                Some(bounds) if region.geographic => {
                    Some(Frame::around(Crs::LonLat, corners(bounds, settings)?))
                }
                bounds => bounds.map(|_| Frame::default()),
            };
            let crs = if region.geographic { Some(&Crs::LonLat) } else { stated.as_ref().map(Frame::crs) };
            let fence = Fence::read(settings, &scenario, crs)?;
            let frame = stated.or_else(|| fence.limits.frame());
            if frame.is_none() && region.geographic {
                return Err(settings.invalid("region.geographic", "needs region.bounds or region.fence"));
            }
            (fence, frame.unwrap_or_default())
        };
        let policy = path_of(settings, "swarm.policy", &swarm.policy)?.map(|path| read_policy(&path));
        let policy = policy.transpose().map_err(|error| settings.invalid("swarm.policy", error))?;
        let area = raster
            .as_ref()
            .map(|raster| raster.bounds)
            .or(fence.window.map(|window| frame.local_bounds(window)));
        let mut files = SiteFiles {
            raster,
            metres_per_unit: frame.crs().metres_per_unit().filter(|_| !frame.is_lon_lat()),
            ..fence.localise(&mut scenario, &frame, area.unwrap_or(USUAL_BOUNDS.into()))?
        };
        scenario.region.bounds = scenario.region.bounds.map(|bounds| frame.local_bounds(bounds));
        if let Some(path) = path_of(settings, "model.prior", &scenario.model.prior)? {
            let bounds = files.bounds(&scenario).map_err(|invalid| settings.explain(invalid))?;
            let read = prior::read(settings, &path, &choice(&scenario.field, false)?, &frame, bounds);
            files.prior = Some(read.map_err(|error| settings.invalid("model.prior", error))?);
        }
        Ok(Self { scenario, files, frame, quantity, policy })
    }
}

/// The first half of a region, which is needed to choose the local frame. Every job builds its region through this.
pub(crate) struct Fence {
    limits: Limits,
    /// The rectangle to keep of a field or of readings, in their own coordinates.
    pub(crate) window: Option<Bounds>,
}

impl Fence {
    /// `crs` is that of the field or the readings, if they have one.
    pub(crate) fn read(
        settings: &Settings,
        Scenario { region, .. }: &Scenario,
        crs: Option<&Crs>,
    ) -> Result<Self> {
        let fence = path_of(settings, "region.fence", &region.fence)?;
        let no_go = path_of(settings, "region.no_go", &region.no_go)?;
        let limits = Limits::open(fence.as_deref(), no_go.as_deref(), crs).map_err(bad_input)?;
        Ok(Self { window: region.bounds.or(limits.bounds()), limits })
    }

    /// Moves the zones and the scenario's own points into the frame, in which the job covers `area`.
    pub(crate) fn localise(self, scenario: &mut Scenario, frame: &Frame, area: Bounds) -> Result<SiteFiles> {
        scenario.points_mut().for_each(|point| *point = frame.to_local((*point).into()).into());
        let fence = self.limits.fence(frame).map_err(bad_input)?;
        Ok(SiteFiles {
            fence,
            no_go: self.limits.no_go(frame, area).map_err(bad_input)?,
            ..SiteFiles::default()
        })
    }
}

pub(crate) fn parse(settings: &Settings) -> Result<Scenario> {
    let mut scenario: Scenario = settings.parse()?;
    if !settings.prefers("duration", "ticks")? {
        scenario.duration = None;
    }
    if !settings.prefers("vehicle.speed", "swarm.max_speed")? {
        scenario.vehicle.speed = None;
    }
    scenario.check().map(|()| scenario).map_err(|invalid| settings.explain(invalid))
}

/// Says what is assumed of a field file that keeps its own time.
fn tell_of_clock(path: &Path, field: &Field, scenario: &Scenario) {
    let [first, .., last] = &field.raster.layers[..] else { return };
    let span = last.time - first.time;
    let flown = (scenario.tick_count() - 1) as f64 * scenario.seconds_per_tick() * scenario.field.pace;
    let notes = [
        (!field.has_clock).then(|| "its times have no unit, and are taken as seconds".to_owned()),
        (flown > span)
            .then(|| format!("its times end after {}, and the field then stands still", period(span))),
    ];
    field_file::tell(path, &notes.into_iter().flatten().collect::<Vec<_>>());
}

pub(crate) fn choice(field: &FieldTable, geographic: bool) -> Result<Choice> {
    let text = |label: &Option<Label>| label.as_ref().map(|label| label.0.clone());
    let crs = text(&field.crs).or(geographic.then(|| "EPSG:4326".to_owned()));
    let crs = crs.map(|text| text.parse()).transpose().map_err(bad_input)?;
    Ok(Choice {
        variable: text(&field.variable),
        level: text(&field.level),
        columns: text(&field.columns),
        crs,
    })
}

fn path_of(settings: &Settings, key: &str, path: &Option<PathBuf>) -> Result<Option<PathBuf>> {
    let Some(path) = path.as_ref().map(|path| settings.resolve(key, path)) else { return Ok(None) };
    if !settings.holds(&path) {
        fs::metadata(&path).map_err(|error| {
            settings.invalid(key, format_args!("cannot read {}: {error}", path.display()))
        })?;
    }
    Ok(Some(path))
}

fn read_policy(path: &Path) -> Result<Policy> {
    let Model { award, network, .. } = Model::from_json(&fs::read_to_string(path)?).map_err(bad_input)?;
    if !matches!(award.as_str(), "navigation" | "program") {
        return Err(bad_input(format!("the model was learnt for the award {award}, and not for navigation")));
    }
    Policy::new(network).map_err(bad_input)
}

fn corners(bounds: Bounds, settings: &Settings) -> Result<[Vec2; 2]> {
    let corners = [bounds.min, bounds.max];
    if corners.iter().any(|corner| corner.x.abs() > 360.0 || corner.y.abs() > 90.0) {
        return Err(settings.invalid("region.bounds", "must be [west, south, east, north] in degrees"));
    }
    Ok(corners)
}
