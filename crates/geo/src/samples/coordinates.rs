//! Which columns of a table hold the position, the time and the value.

use super::{
    angles::{AXES, Spelt, part_columns},
    clock::{self, VALUES},
};
use crate::{
    Choice, Clock, Kind, Layout, Result, could_be_degrees, listed, mentions, narrow, quoted, refuse, words,
};

/// Words that mark a pair of columns as the position, among others such as lateral and longitudinal wind.
const POSITIONING: &str = "gps gnss position pos";
const PLANE: [[&str; 2]; 2] = [["x", "y"], ["easting east", "northing north"]];
/// Words that may go with those, as in `utm_x` or `x (m)`. With others, as in `accel_x`, the columns are not a
/// position.
const LENGTHS: &str = "m km cm mm ft metres meters utm coord coordinate point local";
/// Words in which the names of a longitude and its latitude may differ.
const SIDES: &str = "n s e w north south east west";
/// Names of numbers that are not measurements.
const LABELS: [&str; 6] = ["", "id", "index", "fid", "agent", "row"];

/// The columns that say where and when.
pub(crate) struct Coordinates {
    position: [Spelt; 2],
    pub(super) labels: [String; 2],
    pub(super) is_lon_lat: bool,
    pub(super) clock: Option<Clock>,
}

impl Coordinates {
    pub(crate) fn find(table: &Layout, choice: &Choice) -> Result<Self> {
        let named = choice.columns.as_deref().map(|names| named(table, names)).transpose()?;
        let [x, y] = named.as_ref().map_or_else(|| position(table), |named| Ok([named[0], named[1]]))?;
        let are_angles =
            |x: usize, y: usize| mentions(&table.names[x], AXES[0]) && mentions(&table.names[y], AXES[1]);
        if are_angles(y, x) {
            refuse!("--columns takes x and then y, so the longitude comes before the latitude");
        }
        let position = match are_angles(x, y) || !table.has_header {
            true => Spelt::angles(table, [x, y]),
            false => [x, y].map(|column| Spelt { parts: vec![column], hemisphere: None }),
        };
        let is_lon_lat = are_angles(x, y) || position.iter().all(|axis| axis.hemisphere.is_some());
        let labels = position.each_ref().map(|axis| axis.label(table));
        let mut found = Self { position, labels, is_lon_lat, clock: None };
        let value = choice.variable.as_ref().and_then(|name| table.find(name));
        found.clock = match named {
            Some(named) => {
                named[2..].split_last().map(|(&time, date)| clock::of(table, date.into(), vec![time]))
            }
            None => clock::find(table, found.free(table).filter(|&column| Some(column) != value)),
        };
        Ok(found)
    }

    /// The columns to read for [`Coordinates::signed`].
    pub(super) fn wanted(&self) -> Vec<(usize, Kind)> {
        self.position.iter().flat_map(Spelt::wanted).collect()
    }

    /// The columns of x and y, with their minutes and the signs of their hemispheres.
    pub(super) fn signed(&self, read: Vec<Vec<f64>>) -> [Vec<f64>; 2] {
        let mut read = read.into_iter();
        self.position.each_ref().map(|axis| axis.joined(&mut read))
    }

    /// The columns of x, y and any time.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        let times = self.clock.iter().flat_map(|clock| clock.date.iter().chain(&clock.time));
        self.position.iter().flat_map(|axis| &axis.parts).chain(times).copied()
    }

    fn free(&self, table: &Layout) -> impl Iterator<Item = usize> {
        (0..table.names.len()).filter(|&column| self.columns().all(|taken| taken != column))
    }

    /// The columns that could hold the value.
    pub(crate) fn others(&self, table: &Layout) -> Vec<usize> {
        let is_label = |column: usize| LABELS.contains(&words(&table.names[column]).join(" ").as_str());
        let mut others = self.free(table).filter(|&column| !is_label(column)).collect();
        narrow(&mut others, |&column| table.numeric[column]);
        narrow(&mut others, |&column| Some(column) != crate::Sensors::column(table));
        others
    }

    /// The column of values, if the user or the table's own names settle it.
    pub(crate) fn value(&self, table: &Layout, choice: &Choice) -> Option<usize> {
        match (&choice.variable, &self.others(table)[..]) {
            (Some(name), _) => table.find(name),
            (None, others) => VALUES.iter().find_map(|name| table.find(name)).or(match others {
                [only] => Some(*only),
                _ => None,
            }),
        }
    }
}

fn named(table: &Layout, names: &str) -> Result<Vec<usize>> {
    let find = |name: &str| match table.find(name.trim()) {
        Some(column) => Ok(column),
        None => refuse!("there is no column {}; the columns are {}", quoted(name), listed(&table.names)),
    };
    let columns = names.split(',').map(find).collect::<Result<Vec<_>>>()?;
    if !(2..=4).contains(&columns.len()) {
        refuse!("--columns takes X,Y or X,Y,TIME or X,Y,DATE,TIME");
    }
    Ok(columns)
}

/// The columns whose names hold one of `any`, each with the rest of its words.
fn holding(table: &Layout, any: &str) -> Vec<(usize, String)> {
    let rest = |(column, name): (usize, &String)| {
        let mut words = words(name);
        words.remove(words.iter().position(|word| mentions(word, any))?);
        words.retain(|word| !mentions(word, SIDES));
        Some((column, words.join(" ")))
    };
    table.names.iter().enumerate().filter_map(rest).collect()
}

/// The pairs of columns whose names differ only by a word of x and a word of y, with the words that they share.
fn pairs(table: &Layout, axes: [&str; 2]) -> Vec<([usize; 2], String)> {
    let [xs, ys] = axes.map(|any| holding(table, any));
    if let ([(x, rest)], [(y, _)]) = (&xs[..], &ys[..]) {
        return Vec::from_iter((x != y).then(|| ([*x, *y], rest.clone())));
    }
    let partner = |(x, rest)| Some(([x, ys.iter().find(|(_, other)| *other == rest)?.0], rest));
    xs.into_iter().filter_map(partner).collect()
}

fn position(table: &Layout) -> Result<[usize; 2]> {
    if !table.has_header && (2..=3).contains(&table.names.len()) {
        return Ok([0, 1]);
    }
    let names = |pair: [usize; 2]| pair.map(|column| table.names[column].as_str()).join(",");
    for axes in [AXES].into_iter().chain(PLANE) {
        let mut found = pairs(table, axes);
        let is_known = |shared: &str| mentions(shared, LENGTHS) || mentions(shared, POSITIONING);
        found.retain(|(_, shared)| axes == AXES || shared.is_empty() || is_known(shared));
        narrow(&mut found, |(pair, _)| table.sample(pair[0]).any(|cell| cell.contains(char::is_numeric)));
        let parts: Vec<_> = found.iter().map(|(pair, _)| part_columns(table, *pair)).collect();
        found.retain(|(pair, _)| axes != AXES || !parts.iter().any(|[xs, _]| xs[1..].contains(&pair[0])));
        narrow(&mut found, |(_, shared)| shared.is_empty());
        narrow(&mut found, |(_, shared)| mentions(shared, POSITIONING));
        narrow(&mut found, |(pair, _)| {
            let [x, y] = pair.map(|column| table.sample(column).map(|cell| cell.parse().unwrap_or(0.0)));
            x.zip(y).all(|(x, y)| could_be_degrees([x, y].into()))
        });
        match &found[..] {
            [] => {}
            [(pair, _)] => return Ok(*pair),
            _ => refuse!(
                "several pairs of columns could be the position; pick one with --columns: {}",
                listed([found.iter().map(|(pair, _)| names(*pair)).collect::<Vec<_>>().join(" or ")])
            ),
        }
    }
    refuse!(
        "no columns are named x and y, or longitude and latitude; name them with --columns X,Y from: {}",
        listed(&table.names)
    )
}
