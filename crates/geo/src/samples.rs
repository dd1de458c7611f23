//! Readings at scattered places, from a table.

use peakflock_core::{Bounds, Peak, Vec2};

use crate::{
    Choice, Crs, Result, Stack, Table,
    columns::Place,
    crs::could_be_degrees,
    error::{listed, quoted, refuse},
    frame::lon_lat_extent,
    grid::lattice,
    table::Column,
};

/// What loggers write in place of a value.
const MARKERS: [f64; 8] = [-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -32768.0];
/// No measurement is this large, but the fill values of many formats are.
const FILL: f64 = 1e30;

/// The usable rows of a table.
pub struct Samples {
    pub name: String,
    pub crs: Crs,
    /// In the file's coordinates. There is at least one.
    pub positions: Vec<Vec2>,
    pub values: Vec<f64>,
    /// Ticks as they are, or seconds if the table has timestamps.
    pub times: Option<Vec<f64>>,
    /// `ticks` or `seconds`.
    pub time_unit: &'static str,
    /// How many rows lacked a position, a value or a time.
    pub skipped: usize,
    /// The names of the columns of x, y and any time.
    pub columns: Vec<String>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// The places that are listed without a value.
    pub(crate) blanks: Vec<Vec2>,
}

impl Samples {
    pub fn read(table: Table, choice: &Choice) -> Result<Self> {
        let place = Place::find(&table, choice)?;
        let name_of = |column: usize| table.names()[column].clone();
        let others = place.others(&table);
        let value = match place.value(&table, choice) {
            Some(column) => column,
            None => {
                others[choice
                    .variable_among(&others.iter().map(|&other| name_of(other)).collect::<Vec<_>>())?]
            }
        };
        let time_columns = place.time.into_iter().flat_map(|(time, date)| date.into_iter().chain([time]));
        let mut samples = Self {
            name: if table.has_header() { name_of(value) } else { "value".into() },
            crs: choice.crs.clone().unwrap_or(if place.is_lon_lat { Crs::LonLat } else { Crs::Plain }),
            columns: place.position.into_iter().chain(time_columns).map(name_of).collect(),
            times: place.time.map(|_| Vec::new()),
            time_unit: "ticks",
            positions: Vec::new(),
            values: Vec::new(),
            skipped: 0,
            notes: Vec::new(),
            blanks: Vec::new(),
        };
        if !table.has_header() && choice.columns.is_none() {
            samples.notes.push("the table has no header, so its columns are taken as x, y and value".into());
        }

        let time = place.time.map(|(column, date)| Column::Time { column, date });
        let wanted: Vec<_> =
            place.coordinates().into_iter().chain([Column::Number(value)]).chain(time).collect();
        let mut rows = table.read(&wanted)?;
        if rows.timestamps {
            samples.time_unit = "seconds";
        }
        if rows.lines.is_empty() {
            refuse!("the table has no rows under its header");
        }
        let is_lon_lat = samples.crs == Crs::LonLat;
        let markers: usize = rows.columns[..3].iter_mut().map(|column| blank_markers(column)).sum();
        let (xs, ys, values, times) =
            (&rows.columns[0], &rows.columns[1], &rows.columns[2], rows.columns.get(3));
        // A receiver without a fix reports 0, 0.
        let near_origin = |(x, y): (&f64, &f64)| (*x != 0.0 || *y != 0.0) && x.abs().max(y.abs()) <= 5.0;
        let origin_is_no_fix = is_lon_lat && !xs.iter().zip(ys).any(near_origin);
        for (row, line) in rows.lines.iter().enumerate() {
            let position = Vec2::new(xs[row], ys[row]);
            let placed = !(position.sum().is_nan() || (origin_is_no_fix && position == Vec2::zeros()));
            if placed && is_lon_lat && !could_be_degrees(position) {
                refuse!(
                    "line {line}: {}, {} is not a longitude and a latitude in degrees; if the columns are \
                     lengths, pass --crs none",
                    position.x,
                    position.y
                );
            }
            if !placed || values[row].is_nan() || times.is_some_and(|times| times[row].is_nan()) {
                samples.skipped += 1;
                samples.blanks.extend(placed.then_some(position));
                continue;
            }
            samples.positions.push(position);
            samples.values.push(values[row]);
            samples.times.iter_mut().zip(times).for_each(|(kept, times)| kept.push(times[row]));
        }
        if samples.values.is_empty() {
            refuse!("no row has all of {} and {}", listed(&samples.columns), quoted(&samples.name));
        }
        if samples.skipped > 0 {
            let marked = if markers > 0 { ", or hold a marker such as -9999" } else { "" };
            let (skipped, total) = (samples.skipped, rows.lines.len());
            samples.notes.push(format!(
                "skipped {skipped} of {total} rows that lack a position, value or time{marked}"
            ));
        }
        Ok(samples)
    }

    /// The rectangle around the positions. Its longitudes rise without a break.
    pub fn bounds(&self) -> Bounds {
        let bounds = match self.crs {
            Crs::LonLat => lon_lat_extent(&self.positions),
            _ => Bounds::around(self.positions.iter().copied()),
        };
        bounds.expect("there is at least one sample")
    }

    /// The first of the highest readings.
    pub fn highest(&self) -> Peak {
        let rows = (0..self.values.len()).rev();
        let row = rows.max_by(|&a, &b| self.values[a].total_cmp(&self.values[b])).unwrap_or(0);
        Peak::new(self.positions[row], self.values[row])
    }

    /// The grid that the samples fill, if they are the cells of one.
    pub fn as_grid(&self) -> Option<Stack> {
        lattice::stack_of(self)
    }
}

/// Blanks the cells that hold a fill value, or a marker far under all the other values, and counts them.
fn blank_markers(column: &mut [f64]) -> usize {
    let others = || column.iter().copied().filter(|value| !MARKERS.contains(value) && value.abs() < FILL);
    let (least, greatest) = (others().fold(f64::NAN, f64::min), others().fold(f64::NAN, f64::max));
    let floor = if least >= 0.0 { 0.0 } else { least - (greatest - least) };
    let marked =
        column.iter_mut().filter(|value| value.abs() >= FILL || (**value < floor && MARKERS.contains(value)));
    marked.map(|value| *value = f64::NAN).count()
}

/// The places that a table lists: as it gives them, and in `crs`.
pub fn read_points(table: Table, choice: &Choice, crs: &Crs) -> Result<[Vec<Vec2>; 2]> {
    // The names that were chosen for the readings apply here too, if this table has them.
    let position =
        choice.columns.as_ref().map(|names| names.split(',').take(2).collect::<Vec<_>>().join(","));
    let place = Place::find(&table, &Choice { columns: position, ..Choice::default() })
        .or_else(|_| Place::find(&table, &Choice::default()))?;
    let rows = table.read(&place.coordinates())?;
    let given: Vec<_> =
        rows.columns[0].iter().zip(&rows.columns[1]).map(|(&x, &y)| Vec2::new(x, y)).collect();
    let in_degrees = *crs == Crs::LonLat || (place.is_lon_lat && choice.crs != Some(Crs::Plain));
    for (point, line) in given.iter().zip(&rows.lines) {
        if point.sum().is_nan() {
            refuse!("line {line} has no position");
        }
        if in_degrees && !could_be_degrees(*point) {
            refuse!("line {line}: {}, {} is not a longitude and a latitude in degrees", point.x, point.y);
        }
    }
    let mut converted = given.clone();
    if in_degrees {
        Crs::LonLat.convert(crs, &mut converted)?;
    }
    Ok([given, converted])
}
