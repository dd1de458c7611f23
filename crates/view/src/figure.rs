//! The figures that reports other than a run's are made of. `assets/types.d.ts` describes the same data.

use peakflock_core::{HotSpot, Maps, Vec2};
use serde::Serialize;

use crate::{Backdrop, Facts, Page, backdrop::Spot, image::Image};

/// The most points in one curve.
const CURVE_POINTS: usize = 400;

/// Text in rows under a header.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(crate) enum Figure {
    Map(Box<MapFigure>),
    Lines {
        title: String,
        labels: [String; 2],
        curves: Vec<Curve>,
    },
    /// One row of dots for each name, with their median and quartiles. A null is a missing value.
    Strips {
        title: String,
        rows: Vec<(String, Vec<f32>)>,
    },
    Bars {
        title: String,
        rows: Vec<(String, u64)>,
    },
    Table(Table),
    /// The highest of `count` sources.
    Sources {
        sources: Vec<Source>,
        count: usize,
    },
}

#[derive(Serialize)]
pub(crate) struct MapFigure {
    pub(crate) title: String,
    pub(crate) setting: Backdrop,
    /// Names for the axes, in place of those of the setting's coordinates.
    pub(crate) labels: Option<[String; 2]>,
    pub(crate) palette: Palette,
    pub(crate) image: Image,
    /// Dots, coloured like the image if they have a value.
    pub(crate) samples: Vec<(Spot, Option<f32>)>,
    pub(crate) peak: Option<Spot>,
    pub(crate) caption: Option<String>,
}

impl From<MapFigure> for Figure {
    fn from(map: MapFigure) -> Self {
        Self::Map(Box::new(map))
    }
}

/// A hot spot's position, value and probability.
#[derive(Serialize)]
pub(crate) struct Source(Spot, f64, f32);

/// The first `most` hot spots of some maps.
pub(crate) fn sources(backdrop: &Backdrop, maps: &Maps, most: usize) -> Vec<Source> {
    let source = |&HotSpot { x, y, value, probability }| {
        Source(backdrop.spot(Vec2::new(x, y)), value, probability as f32)
    };
    maps.findings.hot_spots.iter().flatten().take(most).map(source).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Palette {
    Value,
    Doubt,
    Chance,
}

#[derive(Default, Serialize)]
pub(crate) struct Curve {
    pub(crate) name: String,
    pub(crate) points: Vec<[f64; 2]>,
    /// x, and the lower and upper edge of a band.
    pub(crate) band: Vec<[f64; 3]>,
    /// Whether the points stand alone, in place of being joined.
    pub(crate) dots: bool,
}

pub(crate) fn page(title: &str, facts: &Facts, figures: Vec<Figure>) -> Page {
    #[derive(Serialize)]
    #[serde(tag = "kind", rename = "figures")]
    struct Figures {
        figures: Vec<Figure>,
    }
    Page::new(title, facts, Figures { figures })
}

/// At most `most` evenly spread indices below `count`, with the first and the last.
pub(crate) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let taken = count.min(most);
    (0..taken).map(move |index| index * (count - 1) / (taken - 1).max(1))
}

/// The indices at which a curve of `count` points is drawn.
pub(crate) fn along_curve(count: usize) -> impl Iterator<Item = usize> + Clone {
    spread(count, CURVE_POINTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_both_ends() {
        assert_eq!(spread(10, 4).collect::<Vec<_>>(), [0, 3, 6, 9]);
        assert_eq!(spread(3, 4).collect::<Vec<_>>(), [0, 1, 2]);
        assert_eq!(spread(1, 4).collect::<Vec<_>>(), [0]);
        assert_eq!(spread(0, 4).count(), 0);
    }
}
