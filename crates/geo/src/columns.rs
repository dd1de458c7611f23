//! Which columns of a table hold the position, the time and the value.

use crate::{
    Choice, Result, Table,
    crs::could_be_degrees,
    error::{listed, quoted, refuse},
    table::{Column, words},
};

const LONGITUDE: [&str; 4] = ["lon", "long", "longitude", "lng"];
const LATITUDE: [&str; 2] = ["lat", "latitude"];
/// Words that mark a pair of columns as the position, among others such as lateral and longitudinal wind.
const POSITIONING: [&str; 4] = ["gps", "gnss", "position", "pos"];
const PLANE: [[&[&str]; 2]; 2] = [[&["x"], &["y"]], [&["easting", "east"], &["northing", "north"]]];
/// Words that may go with those, as in `utm_x` or `x (m)`. With others, as in `accel_x`, the columns are not a
/// position.
const LENGTHS: [&str; 12] =
    ["m", "km", "cm", "mm", "ft", "metres", "meters", "utm", "coord", "coordinate", "point", "local"];
const TIMES: [&str; 9] =
    ["t", "tick", "timestamp", "datetime", "date time", "time", "time utc", "time s", "date"];
const VALUES: [&str; 2] = ["value", "reading"];
/// Names of numbers that are not measurements.
const LABELS: [&str; 6] = ["", "id", "index", "fid", "agent", "row"];

/// The columns that say where and when.
pub(crate) struct Place {
    pub(crate) position: [usize; 2],
    pub(crate) is_lon_lat: bool,
    /// The column of times, and that of their dates if they are apart.
    pub(crate) time: Option<(usize, Option<usize>)>,
}

impl Place {
    pub(crate) fn find(table: &Table, choice: &Choice) -> Result<Self> {
        let (position, time) = match &choice.columns {
            Some(names) => named(table, names)?,
            None => (position(table)?, time(table)),
        };
        let holds = |column: usize, any: &[&str]| without(&table.names()[column], any).is_some();
        if holds(position[0], &LATITUDE) && holds(position[1], &LONGITUDE) {
            refuse!("--columns takes x and then y, so the longitude comes before the latitude");
        }
        Ok(Self {
            position,
            is_lon_lat: holds(position[0], &LONGITUDE) && holds(position[1], &LATITUDE),
            time,
        })
    }

    pub(crate) fn coordinates(&self) -> [Column; 2] {
        self.position.map(Column::Coordinate)
    }

    /// The columns that could hold the value.
    pub(crate) fn others(&self, table: &Table) -> Vec<usize> {
        let is_time = |column| self.time.is_some_and(|(time, date)| time == column || date == Some(column));
        let is_label = |column: usize| LABELS.contains(&words(&table.names()[column]).join(" ").as_str());
        let free =
            (0..table.names().len()).filter(|&column| !self.position.contains(&column) && !is_time(column));
        let mut others = free.filter(|&column| !is_label(column)).collect();
        narrow(&mut others, |&column| table.is_numeric(column));
        others
    }

    /// The column of values, if the user or the table's own names settle it.
    pub(crate) fn value(&self, table: &Table, choice: &Choice) -> Option<usize> {
        match (&choice.variable, &self.others(table)[..]) {
            (Some(name), _) => table.find(name),
            (None, others) => VALUES.iter().find_map(|name| table.find(name)).or(match others {
                [only] => Some(*only),
                _ => None,
            }),
        }
    }
}

type Found = ([usize; 2], Option<(usize, Option<usize>)>);

fn named(table: &Table, names: &str) -> Result<Found> {
    let find = |name: &str| match table.find(name.trim()) {
        Some(column) => Ok(column),
        None => refuse!("there is no column {}; the columns are {}", quoted(name), listed(table.names())),
    };
    match names.split(',').map(find).collect::<Result<Vec<_>>>()?[..] {
        [x, y] => Ok(([x, y], None)),
        [x, y, time] => Ok(([x, y], Some((time, None)))),
        [x, y, date, time] => Ok(([x, y], Some((time, Some(date))))),
        _ => refuse!("--columns takes X,Y or X,Y,TIME or X,Y,DATE,TIME"),
    }
}

/// The rest of a name's words, if it holds one of `any`.
fn without(name: &str, any: &[&str]) -> Option<Vec<String>> {
    let mut words = words(name);
    words.remove(words.iter().position(|word| any.contains(&word.as_str()))?);
    Some(words)
}

/// The pairs of columns whose names differ only by a word of `x` and a word of `y`, with the words that they share.
fn pairs(table: &Table, [x, y]: [&[&str]; 2]) -> Vec<([usize; 2], Vec<String>)> {
    let holding = |any| -> Vec<_> {
        table
            .names()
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

fn position(table: &Table) -> Result<[usize; 2]> {
    if !table.has_header() && (2..=3).contains(&table.names().len()) {
        return Ok([0, 1]);
    }
    let names = |pair: [usize; 2]| pair.map(|column| table.names()[column].as_str()).join(",");
    for kind in [[&LONGITUDE[..], &LATITUDE[..]]].into_iter().chain(PLANE) {
        let mut found = pairs(table, kind);
        let is_known =
            |word: &String| LENGTHS.contains(&word.as_str()) || POSITIONING.contains(&word.as_str());
        found.retain(|(_, shared)| kind[0] == LONGITUDE || shared.is_empty() || shared.iter().any(is_known));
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
        listed(table.names())
    )
}

/// Keeps the candidates that pass a test, unless none does.
fn narrow<T>(candidates: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if candidates.iter().any(&test) {
        candidates.retain(test);
    }
}

fn time(table: &Table) -> Option<(usize, Option<usize>)> {
    // A capital T is a temperature, unless the table names its value or has capitals throughout.
    let t_is_time =
        VALUES.iter().any(|name| table.find(name).is_some()) || table.names().contains(&"X".into());
    let is_time = |&column: &usize| table.names()[column] != "T" || t_is_time || !table.is_numeric(column);
    let has_cells = |&column: &usize| table.sample(column).any(|cell| !cell.is_empty());
    let time = TIMES.iter().filter_map(|name| table.find(name)).filter(has_cells).find(is_time)?;
    let is_clock = |cell: &str| cell.find(':').is_some_and(|colon| colon <= 2);
    Some((time, table.find("date").filter(|&date| date != time && table.sample(time).any(is_clock))))
}
