//! The report of a map made from readings.

use peakflock_core::{Grid, Maps, Peak};

use crate::{
    Backdrop, Facts, Page,
    figure::{self, Figure, MapFigure, Palette, spread},
    image::Image,
};

const MOST_SAMPLES: usize = 10_000;
const MOST_POINTS_ALONG_AXIS: usize = 500;

/// The mean with its samples and its peak, beside the uncertainty.
pub fn map_report(backdrop: &Backdrop, facts: Facts, maps: &Maps, samples: &[Peak], estimate: Peak) -> Page {
    let grid = Grid {
        bounds: backdrop.bounds,
        counts: maps.grid.counts.map(|count| count.min(MOST_POINTS_ALONG_AXIS)),
    };
    let resampled =
        |values: &[f64]| -> Vec<_> { grid.points().map(|point| values[maps.grid.nearest(point)]).collect() };
    let shown = spread(samples.len(), MOST_SAMPLES).map(|index| samples[index]);
    let figure = |title: &str, palette, image, coloured: bool| {
        let dot = |sample: Peak| (backdrop.spot(sample.position()), coloured.then_some(sample.value as f32));
        Figure::Map(Box::new(MapFigure {
            title: title.to_owned(),
            setting: backdrop.clone(),
            labels: None,
            palette,
            image,
            samples: shown.clone().map(dot).collect(),
            peak: Some(backdrop.spot(estimate.position())),
        }))
    };
    let mean = Image::new(grid.counts, &resampled(&maps.mean));
    let deviation = Image::of_deviation(grid.counts, &resampled(&maps.variance));
    let figures = vec![
        figure("Mean, with the readings", Palette::Value, mean, true),
        figure("Uncertainty (standard deviation)", Palette::Doubt, deviation, false),
    ];
    figure::page(&backdrop.title, &facts, figures)
}
