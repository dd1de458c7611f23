//! Which columns of a table hold the position, the time and the value.

use super::{
    angles::hemisphere_columns,
    clock::{self, VALUES},
};
use crate::{Choice, Clock, Kind, Layout, Result, could_be_degrees, listed, narrow, quoted, refuse, words};

const LONGITUDE: [&str; 4] = ["lon", "long", "longitude", "lng"];
const LATITUDE: [&str; 2] = ["lat", "latitude"];
/// Words that mark a pair of columns as the position, among others such as lateral and longitudinal wind.
const POSITIONING: [&str; 4] = ["gps", "gnss", "position", "pos"];
const PLANE: [[&[&str]; 2]; 2] = [[&["x"], &["y"]], [&["easting", "east"], &["northing", "north"]]];
/// Words that may go with those, as in `utm_x` or `x (m)`. With others, as in `accel_x`, the columns are not a
/// position.
const LENGTHS: [&str; 12] =
    ["m", "km", "cm", "mm", "ft", "metres", "meters", "utm", "coord", "coordinate", "point", "local"];
/// Words in which the names of a longitude and its latitude may differ.
const SIDES: [&str; 8] = ["n", "s", "e", "w", "north", "south", "east", "west"];
/// Names of numbers that are not measurements.
const LABELS: [&str; 6] = ["", "id", "index", "fid", "agent", "row"];

/// The columns that say where and when.
pub(crate) struct Coordinates {
    pub(crate) position: [usize; 2],
    pub(super) labels: [String; 2],
    hemispheres: [Option<usize>; 2],
    pub(super) is_lon_lat: bool,
    pub(super) clock: Option<Clock>,
}

impl Coordinates {
    pub(crate) fn find(table: &Layout, choice: &Choice) -> Result<Self> {
        let (position, clock) = match &choice.columns {
            Some(names) => named(table, names)?,
            None => {
                let position = position(table)?;
                let value = choice.variable.as_ref().and_then(|name| table.find(name));
                let is_free = |column: &usize| !position.contains(column) && Some(*column) != value;
                (position, clock::find(table, &(0..table.names.len()).filter(is_free).collect::<Vec<_>>()))
            }
        };
        let holds = |column: usize, any: &[&str]| without(&table.names[column], any).is_some();
        if holds(position[0], &LATITUDE) && holds(position[1], &LONGITUDE) {
            refuse!("--columns takes x and then y, so the longitude comes before the latitude");
        }
        let is_named = holds(position[0], &LONGITUDE) && holds(position[1], &LATITUDE);
        let hemispheres =
            if is_named || !table.has_header { hemisphere_columns(table, position) } else { [None; 2] };
        let is_lon_lat = is_named || hemispheres.iter().all(Option::is_some);
        let labels = position.map(|column| table.labels[column].clone());
        Ok(Self { position, labels, hemispheres, is_lon_lat, clock })
    }

    /// The columns to read for [`Coordinates::signed`].
    pub(super) fn wanted(&self) -> Vec<(usize, Kind)> {
        let sides = self.hemispheres.into_iter().flatten().map(|column| (column, Kind::Hemisphere));
        self.position.into_iter().map(|column| (column, Kind::Coordinate)).chain(sides).collect()
    }

    /// The columns of x and y, with the signs of their hemispheres.
    pub(super) fn signed(&self, read: Vec<Vec<f64>>) -> [Vec<f64>; 2] {
        let mut read = read.into_iter();
        let mut position = [(); 2].map(|()| read.next().unwrap_or_default());
        for (axis, signs) in (0..2).filter(|&axis| self.hemispheres[axis].is_some()).zip(read) {
            position[axis].iter_mut().zip(signs).for_each(|(angle, sign)| *angle = angle.abs() * sign);
        }
        position
    }

    pub(super) fn time_columns(&self) -> impl Iterator<Item = usize> {
        self.clock.iter().flat_map(|clock| clock.date.iter().chain(&clock.time)).copied()
    }

    /// The columns that could hold the value.
    pub(crate) fn others(&self, table: &Layout) -> Vec<usize> {
        let is_time = |column| self.time_columns().any(|time| time == column);
        let is_label = |column: usize| LABELS.contains(&words(&table.names[column]).join(" ").as_str());
        let free =
            (0..table.names.len()).filter(|&column| !self.position.contains(&column) && !is_time(column));
        let mut others = free.filter(|&column| !is_label(column)).collect();
        narrow(&mut others, |&column| table.numeric[column]);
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

fn named(table: &Layout, names: &str) -> Result<([usize; 2], Option<Clock>)> {
    let find = |name: &str| match table.find(name.trim()) {
        Some(column) => Ok(column),
        None => refuse!("there is no column {}; the columns are {}", quoted(name), listed(&table.names)),
    };
    match names.split(',').map(find).collect::<Result<Vec<_>>>()?[..] {
        [x, y] => Ok(([x, y], None)),
        [x, y, time] => Ok(([x, y], Some(clock::of(table, Vec::new(), vec![time])))),
        [x, y, date, time] => Ok(([x, y], Some(clock::of(table, vec![date], vec![time])))),
        _ => refuse!("--columns takes X,Y or X,Y,TIME or X,Y,DATE,TIME"),
    }
}

/// The rest of a name's words, if it holds one of `any`.
fn without(name: &str, any: &[&str]) -> Option<Vec<String>> {
    let mut words = words(name);
    words.remove(words.iter().position(|word| any.contains(&word.as_str()))?);
    words.retain(|word| !SIDES.contains(&word.as_str()));
    Some(words)
}

/// The pairs of columns whose names differ only by a word of `x` and a word of `y`, with the words that they share.
fn pairs(table: &Layout, [x, y]: [&[&str]; 2]) -> Vec<([usize; 2], Vec<String>)> {
    let holding = |any| -> Vec<_> {
        table
            .names
            .iter()
            .enumerate()
            .filter_map(|(column, name)| Some((column, without(name, any)?)))
            .collect()
    };
    let (xs, ys) = (holding(x), holding(y));
    if let ([(x, rest)], [(y, _)]) = (&xs[..], &ys[..]) {
        return Vec::from_iter((x != y).then(|| ([*x, *y], rest.clone())));
    }
    let partner =
        |(x, rest): (usize, Vec<String>)| Some(([x, ys.iter().find(|(_, other)| *other == rest)?.0], rest));
    xs.into_iter().filter_map(partner).collect()
}

fn position(table: &Layout) -> Result<[usize; 2]> {
    if !table.has_header && (2..=3).contains(&table.names.len()) {
        return Ok([0, 1]);
    }
    let names = |pair: [usize; 2]| pair.map(|column| table.names[column].as_str()).join(",");
    for kind in [[&LONGITUDE[..], &LATITUDE[..]]].into_iter().chain(PLANE) {
        let mut found = pairs(table, kind);
        let is_known =
            |word: &String| LENGTHS.contains(&word.as_str()) || POSITIONING.contains(&word.as_str());
        found.retain(|(_, shared)| kind[0] == LONGITUDE || shared.is_empty() || shared.iter().any(is_known));
        narrow(&mut found, |(pair, _)| table.sample(pair[0]).any(|cell| cell.contains(char::is_numeric)));
        narrow(&mut found, |(_, shared)| shared.is_empty());
        narrow(&mut found, |(_, shared)| shared.iter().any(|word| POSITIONING.contains(&word.as_str())));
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
