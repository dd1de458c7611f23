//! Longitudes and latitudes that are not written as signed decimal degrees.

use peakflock_core::{Vec2, median};

use super::strays::thinned;
use crate::{Kind, Layout, Result, could_be_degrees, mentions, refuse, words};

/// The words that name a longitude, and a latitude.
pub(super) const AXES: [&str; 2] = ["lon long longitude lng", "lat latitude"];
/// The words for the minutes of an angle, and for its seconds.
const FRACTIONS: [&str; 2] = ["m mm min mins minute minutes", "s ss sec secs second seconds"];
/// For the longitude and the latitude, the words for the positive side and the negative one.
const SIDES: [[&str; 2]; 2] = [["e east", "w west"], ["n north", "s south"]];
/// How headers name a power of ten, or Garmin's unit, with the degrees in one step.
const STEPS: [(&str, f64); 4] = [
    ("7 e7 1e7 10⁷ dege7", 1e-7),
    ("6 e6 1e6 10⁶", 1e-6),
    ("5 e5 1e5", 1e-5),
    ("semicircles", 180.0 / 2_147_483_648.0),
];

/// The columns that make up one coordinate.
pub(super) struct Spelt {
    /// The whole coordinate, or its degrees and then its minutes and any seconds.
    pub(super) parts: Vec<usize>,
    pub(super) hemisphere: Option<usize>,
}

impl Spelt {
    /// The longitude and the latitude that start in these columns.
    pub(super) fn angles(table: &Layout, position: [usize; 2]) -> [Self; 2] {
        let parts = part_columns(table, position);
        let hemispheres = hemisphere_columns(table, parts.each_ref().map(|parts| parts[parts.len() - 1]));
        [0, 1].map(|axis| Self { parts: parts[axis].clone(), hemisphere: hemispheres[axis] })
    }

    /// What the header says of it, without the words that name its finer parts.
    pub(super) fn label(&self, table: &Layout) -> String {
        let finer = self.parts[1..].iter().zip(FRACTIONS).flat_map(|(&column, unit)| {
            words(&table.labels[column]).into_iter().filter(move |word| !mentions(word, unit))
        });
        finer.fold(table.labels[self.parts[0]].clone(), |label, word| label + " " + &word)
    }

    pub(super) fn wanted(&self) -> impl Iterator<Item = (usize, Kind)> {
        let parts = self.parts.iter().map(|&column| (column, Kind::Coordinate));
        parts.chain(self.hemisphere.map(|column| (column, Kind::Hemisphere)))
    }

    /// The signed coordinates, from the columns that were [`Spelt::wanted`].
    pub(super) fn joined(&self, read: &mut impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
        let mut angles = read.next().unwrap_or_default();
        for (per_degree, parts) in [60.0, 3600.0].into_iter().take(self.parts.len() - 1).zip(&mut *read) {
            for (angle, part) in angles.iter_mut().zip(parts) {
                // Within a degree of zero, the minus sign is on `-0` or on the minutes.
                let size = if part.abs() <= 60.0 { angle.abs() + part.abs() / per_degree } else { f64::NAN };
                *angle = size.copysign(if part < 0.0 { part } else { *angle });
            }
        }
        for signs in read.take(usize::from(self.hemisphere.is_some())) {
            angles.iter_mut().zip(signs).for_each(|(angle, sign)| *angle = angle.abs() * sign);
        }
        angles
    }
}

/// Each of these columns, followed by those of its minutes and seconds. Only a whole number is followed by such a
/// part, which tells the minutes in `lat_min` from a minimum.
pub(super) fn part_columns(table: &Layout, position: [usize; 2]) -> [Vec<usize>; 2] {
    let mut parts = position.map(|column| vec![column]);
    for unit in FRACTIONS {
        let finer = |axis: usize| {
            let last = *parts[axis].last()?;
            let is_whole =
                table.mostly(last, |cell| cell.parse::<f64>().is_ok_and(|part| part.fract() == 0.0));
            (last + 1..table.names.len()).filter(|_| is_whole).find(|&column| {
                let name = &table.names[column];
                let is_of_axis = mentions(name, AXES[axis]) || (column == last + 1 && words(name).len() == 1);
                is_of_axis && table.numeric[column] && mentions(&table.labels[column], unit)
            })
        };
        let Some((x, y)) = finer(0).zip(finer(1)) else { break };
        parts[0].push(x);
        parts[1].push(y);
    }
    parts
}

/// The columns that say E or W and N or S, where there are such.
fn hemisphere_columns(table: &Layout, position: [usize; 2]) -> [Option<usize>; 2] {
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
        let is_negative = mentions(label, negative) && !mentions(label, positive) && !mentions(label, "m");
        if is_negative && typical[axis] > 0.0 {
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
