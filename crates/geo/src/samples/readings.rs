//! The readings that are fit to map.

use peakflock_core::{Bounds, Peak, Vec2};

use crate::{Crs, Sensors, Timeline, frame::extent};

/// The usable rows of a table.
#[derive(Default)]
pub struct Samples {
    pub name: String,
    pub units: Option<String>,
    pub crs: Crs,
    /// In the file's coordinates. There is at least one.
    pub positions: Vec<Vec2>,
    pub values: Vec<f64>,
    /// Ticks as they are, or seconds if the file has timestamps or names a unit of time.
    pub times: Option<Vec<f64>>,
    /// Whose the readings are, if the file says.
    pub sensors: Option<Sensors>,
    /// `ticks` or `seconds`.
    pub time_unit: &'static str,
    /// Whether the times count from the start of 1970.
    pub(crate) is_dated: bool,
    /// How many rows were bad, or lacked a position, a value or a time.
    pub skipped: usize,
    /// The names of the columns of x, y and any time.
    pub columns: Vec<String>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// The places that are listed without a value.
    pub(crate) blanks: Vec<Vec2>,
}

impl Samples {
    /// Readings that have no name or system yet.
    pub(crate) fn of([xs, ys]: [Vec<f64>; 2], values: Vec<f64>, timeline: Option<Timeline>) -> Self {
        Self {
            positions: xs.into_iter().zip(ys).map(|(x, y)| Vec2::new(x, y)).collect(),
            values,
            time_unit: if timeline.as_ref().is_some_and(|time| time.in_seconds) {
                "seconds"
            } else {
                "ticks"
            },
            is_dated: timeline.as_ref().is_some_and(|time| time.is_dated),
            times: timeline.map(|time| time.times),
            ..Self::default()
        }
    }

    /// The rectangle around the positions. Its longitudes rise without a break.
    pub fn bounds(&self) -> Bounds {
        extent(&self.crs, &self.positions).expect("there is at least one sample")
    }

    /// The first of the highest readings.
    pub fn highest(&self) -> Peak {
        let rows = (0..self.values.len()).rev();
        let row = rows.max_by(|&a, &b| self.values[a].total_cmp(&self.values[b])).unwrap_or(0);
        Peak::new(self.positions[row], self.values[row])
    }
}
