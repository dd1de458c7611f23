//! The figures of a finished belief, and of what its goal has made of it.

use peakflock_core::{Grid, Maps, Peak};
use peakflock_goal::GoalKind;

use crate::{
    Backdrop,
    bend::Bend,
    captions,
    figure::{Figure, MapFigure, Palette, sources},
    image::Image,
};

const MOST_POINTS_ALONG_AXIS: usize = 500;
const MOST_SOURCES: usize = 200;

pub(crate) struct Answer<'a> {
    pub(crate) backdrop: &'a Backdrop,
    pub(crate) maps: &'a Maps,
    /// That of the mean's colours.
    pub(crate) bend: Option<Bend>,
    pub(crate) readings: &'a [Peak],
    pub(crate) estimate: Option<Peak>,
}

impl Answer<'_> {
    /// The mean, and then what the goal asks for.
    pub(crate) fn figures(&self) -> Vec<Figure> {
        let Self { backdrop, maps, .. } = *self;
        let list = maps
            .findings
            .hot_spots
            .as_ref()
            .map(|all| Figure::Sources { sources: sources(backdrop, maps, MOST_SOURCES), count: all.len() });
        [Some(self.mean().into()), list, self.chance().map(Figure::from)].into_iter().flatten().collect()
    }

    fn mean(&self) -> MapFigure {
        let title = if self.readings.is_empty() { "Mean" } else { "Mean, with the readings" };
        let image = Image::new(self.grid().counts, &self.resampled(&self.maps.mean), self.bend);
        let dot = |reading: &Peak| (self.backdrop.spot(reading.position()), Some(reading.value as f32));
        MapFigure {
            samples: self.readings.iter().map(dot).collect(),
            ..self.map(title, Palette::Value, image)
        }
    }

    fn chance(&self) -> Option<MapFigure> {
        let Self { backdrop, maps, .. } = *self;
        let mut chances = self.resampled(maps.findings.p_above.as_ref()?);
        // A chance of zero in closed cells would be blended into the free ones beside them.
        for (chance, _) in
            chances.iter_mut().zip(self.grid().points()).filter(|(_, at)| !backdrop.region.is_free(*at))
        {
            *chance = f64::NAN;
        }
        let title = format!("Chance of exceeding {}", captions::threshold(backdrop));
        Some(MapFigure {
            caption: maps.findings.above.map(|above| captions::area_above(backdrop, above)),
            ..self.map(&title, Palette::Chance, Image::new(self.grid().counts, &chances, None))
        })
    }

    pub(crate) fn uncertainty(&self) -> MapFigure {
        let Self { backdrop, maps, .. } = *self;
        let image = Image::of_deviation(self.grid().counts, &self.resampled(&maps.variance));
        MapFigure {
            samples: self.readings.iter().map(|reading| (backdrop.spot(reading.position()), None)).collect(),
            caption: (backdrop.goal.kind == GoalKind::Map).then(|| captions::expected_error(backdrop, maps)),
            ..self.map("Uncertainty (standard deviation)", Palette::Doubt, image)
        }
    }

    fn map(&self, title: &str, palette: Palette, image: Image) -> MapFigure {
        MapFigure {
            title: title.to_owned(),
            setting: self.backdrop.clone(),
            labels: None,
            palette,
            image,
            samples: Vec::new(),
            peak: self.estimate.map(|estimate| self.backdrop.spot(estimate.position())),
            caption: None,
        }
    }

    fn grid(&self) -> Grid {
        let counts = self.maps.grid.counts.map(|count| count.min(MOST_POINTS_ALONG_AXIS));
        Grid { bounds: self.backdrop.bounds, counts }
    }

    fn resampled(&self, values: &[f64]) -> Vec<f64> {
        self.grid().points().map(|point| values[self.maps.grid.nearest(point)]).collect()
    }
}
