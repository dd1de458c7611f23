//! Longitudes and latitudes that are not written as signed decimal degrees.

use peakflock_core::{Vec2, median};

use super::strays::thinned;
use crate::{Layout, Result, could_be_degrees, mentions, refuse};

/// For the longitude and the latitude, the words for the positive side and the negative one.
const SIDES: [[&str; 2]; 2] = [["e east", "w west"], ["n north", "s south"]];
/// How headers name a power of ten, or Garmin's unit, with the degrees in one step.
const STEPS: [(&str, f64); 4] = [
    ("7 e7 1e7 10⁷ dege7", 1e-7),
    ("6 e6 1e6 10⁶", 1e-6),
    ("5 e5 1e5", 1e-5),
    ("semicircles", 180.0 / 2_147_483_648.0),
];

/// The columns that say E or W and N or S, where there are such.
pub(super) fn hemisphere_columns(table: &Layout, position: [usize; 2]) -> [Option<usize>; 2] {
    let found = [0, 1].map(|axis| {
        let is_side =
            |cell: &str| SIDES[axis].join(" ").split(' ').any(|side| cell.eq_ignore_ascii_case(side));
        let says_sides = |&column: &usize| {
            table.mostly(column, is_side) && !mentions(&table.labels[column], "wind heading course aspect")
        };
        let columns = (0..table.names.len()).filter(says_sides);
        columns.min_by_key(|column| column.abs_diff(position[axis] + 1))
    });
    // On its own and further off, a column of N may mean "no".
    let is_named = |column: usize| {
        mentions(&table.labels[column], "e w ew s ns hem hemisphere lat lon latitude longitude")
    };
    let is_sure =
        |axis: usize, column| column == position[axis] + 1 || found[1 - axis].is_some() || is_named(column);
    [0, 1].map(|axis| found[axis].filter(|&column| is_sure(axis, column)))
}

/// Turns the columns into signed degrees, by their `labels` and their size, and says what it took them for.
pub(super) fn to_degrees(position: &mut [Vec<f64>; 2], labels: &[String; 2]) -> Result<Option<&'static str>> {
    let typical = |column: &Vec<f64>| median(thinned(column).filter(|&angle| angle != 0.0)).unwrap_or(0.0);
    let typical = Vec2::from(position.each_ref().map(typical));
    for (axis, [positive, negative]) in SIDES.into_iter().enumerate() {
        // Some write the minus sign as well as the side. An `m` makes the `s` the seconds of an angle.
        let label = &labels[axis];
        if mentions(label, negative)
            && !mentions(label, positive)
            && !mentions(label, "m")
            && typical[axis] > 0.0
        {
            position[axis].iter_mut().for_each(|angle| *angle = -*angle);
        }
    }
    let label = labels[1].to_lowercase();
    let all = |test: fn(f64) -> bool| {
        let angles = || position.iter().flat_map(|column| thinned(column)).filter(|angle| !angle.is_nan());
        10 * angles().filter(|&angle| test(angle)).count() > 9 * angles().count()
    };
    let in_minutes = |angle: f64| (angle / 100.0).trunc() + angle % 100.0 / 60.0;
    let step = STEPS.iter().find(|(words, _)| mentions(&label, words)).map(|(_, step)| *step);
    let (note, convert): (_, &dyn Fn(f64) -> f64) = match step {
        _ if mentions(&label, "rad radians") => ("radians", &f64::to_degrees),
        _ if label.contains("ddmmss") => ("degrees, minutes and seconds", &|angle| {
            in_minutes((angle / 100.0).trunc() + angle % 100.0 / 60.0)
        }),
        _ if label.contains("ddmm") => ("degrees and minutes", &in_minutes),
        _ if could_be_degrees(typical) => return Ok(None),
        Some(step) => ("fractions of a degree", &move |angle| angle * step),
        None if could_be_degrees(typical / 100.0)
            && typical.y.abs() > 360.0
            && all(|angle| angle.abs() % 100.0 < 60.0) =>
        {
            ("degrees and minutes, as NMEA writes them", &in_minutes)
        }
        None if !(could_be_degrees(typical * 1e-7) && all(|angle| angle.fract() == 0.0))
            || typical.amax() < 1e4 =>
        {
            return Ok(None);
        }
        None if typical.x.abs() <= 180e6 && typical.y.abs() <= 90e6 => refuse!(
            "{}, {} could be degrees times 10^7 or 10^6; put 1e7 or 1e6 in the latitude's name, or if the \
             columns are lengths, name their system with --crs",
            typical.x,
            typical.y
        ),
        None => ("degrees times 10^7", &|angle| angle / 1e7),
    };
    position.iter_mut().flatten().for_each(|angle| *angle = convert(*angle));
    Ok(Some(note))
}
