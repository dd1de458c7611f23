//! What a goal has found, as every summary holds it and says it.

use peakflock_core::{
    Above, HotSpot, Maps, Vec2,
    figures::{beside, place},
    quantile,
};
use peakflock_geo::Frame;
use peakflock_goal::GoalKind;
use peakflock_view::{Backdrop, captions};
use serde::Serialize;

/// The most hot spots that are put in words. The summary's list has them all.
const SPOKEN_SPOTS: usize = 10;

/// Positions are in the field's own coordinates.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hot_spots: Option<Vec<HotSpot>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub above: Option<Above>,
    /// The answer, for the goals that ask for more than one place.
    #[serde(skip)]
    pub words: Option<String>,
}

impl Findings {
    pub(crate) fn new(backdrop: &Backdrop, frame: &Frame, maps: &Maps) -> Self {
        let in_file = |spot: &HotSpot| {
            let position = frame.to_file(Vec2::new(spot.x, spot.y));
            HotSpot { x: position.x, y: position.y, ..*spot }
        };
        let hot_spots: Option<Vec<_>> =
            maps.findings.hot_spots.as_ref().map(|spots| spots.iter().map(in_file).collect());
        let above = maps.findings.above;
        let extent = frame.file_bounds(maps.grid.bounds).scale();
        let words = match (&hot_spots, above) {
            (Some(spots), _) => {
                let [lowest, highest] =
                    [0.0, 1.0].map(|share| quantile(maps.mean.iter().copied(), share).unwrap_or_default());
                Some(listed(spots, &captions::threshold(backdrop), extent, highest - lowest))
            }
            (_, Some(above)) => Some(captions::area_above(backdrop, above)),
            _ => (backdrop.goal().kind == GoalKind::Map).then(|| captions::expected_error(backdrop, maps)),
        };
        Self { hot_spots, above, words }
    }
}

/// What the one place that every goal names is called.
pub(crate) fn best_place(kind: GoalKind) -> &'static str {
    if kind == GoalKind::Minimum { "minimum" } else { "peak" }
}

fn listed(spots: &[HotSpot], level: &str, extent: f64, field_range: f64) -> String {
    let likely = || spots.iter().filter(|spot| spot.probability >= 0.5);
    let line = |spot: &HotSpot| {
        let position = place(Vec2::new(spot.x, spot.y), extent);
        format!(
            "\n  {} at {position}, {:.0}% likely",
            beside(spot.value, field_range),
            (100.0 * spot.probability).floor()
        )
    };
    let lines: String = likely().take(SPOKEN_SPOTS).map(line).collect();
    match likely().count() {
        0 => format!("No source is likely to be above {level}."),
        1 => format!("One source is likely to be above {level}:{lines}"),
        count @ ..=SPOKEN_SPOTS => format!("{count} sources are likely to be above {level}:{lines}"),
        count => format!("{count} sources are likely to be above {level}. The highest:{lines}"),
    }
}
