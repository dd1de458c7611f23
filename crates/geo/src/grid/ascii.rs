//! ESRI ASCII grids.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read},
};

use peakflock_core::Vec2;

use super::{
    axis::Axis,
    metadata::Metadata,
    stack::{Stack, checked_counts},
};
use crate::{
    Choice, Crs, Decimal, Error, Result, Sidecars, could_be_degrees, decoded, number, quoted, refuse,
};

/// The keys that may open a grid.
const OPENERS: [&str; 7] = ["ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize"];
const OTHER_KEYS: [&str; 3] = ["dx", "dy", "nodata"];
/// The format's marker when the header names none.
const DEFAULT_NO_DATA: f64 = -9999.0;

type Header = BTreeMap<&'static str, f64>;

/// Whether a file that starts like this is an ASCII grid.
pub(crate) fn starts(head: &[u8]) -> bool {
    let text = std::io::read_to_string(decoded(head)).unwrap_or_default().to_lowercase();
    text.split_whitespace().next().is_some_and(|word| OPENERS.contains(&word))
}

pub(crate) fn read(bytes: impl Read, sidecars: Sidecars, choice: &Choice) -> Result<Stack> {
    choice.variable_among(&["value".into()])?;
    let (header, mut values) = parse(decoded(bytes))?;
    let get = |keys: &[&str]| value_of(&header, keys);
    let [columns, rows] = counts(&header)?;
    let step = Vec2::new(get(&["cellsize", "dx"])?, get(&["cellsize", "dy"])?);
    if step.min() <= 0.0 {
        refuse!("cellsize must be above zero");
    }
    let edge = |corner, centre, step: f64| {
        get(&[corner]).or_else(|error| get(&[centre]).map(|centre| centre - step / 2.0).map_err(|_| error))
    };
    let (west, south) = (edge("xllcorner", "xllcenter", step.x)?, edge("yllcorner", "yllcenter", step.y)?);
    let axes = [Axis::even(west, step.x, columns)?, Axis::even(south + step.y * rows as f64, -step.y, rows)?];

    if values.len() < columns * rows {
        refuse!("the file is truncated: it holds {} of the header's {columns} x {rows} values", values.len());
    }
    // The header's marker holds even if the metadata names another.
    Metadata::default().unpack(0, header.get("nodata").copied().or(Some(DEFAULT_NO_DATA)), &mut values);
    let metadata = Metadata::read(None, sidecars)?;
    metadata.unpack(0, None, &mut values);

    let crs = choice.crs_or(|| sidecars.crs()?.map_or_else(|| metadata.crs(), |crs| Ok(Some(crs))))?;
    let read = Box::new(move |_, _: &[usize]| Ok(std::mem::take(&mut values)));
    let mut stack = Stack::flat("value".into(), crs.clone().unwrap_or_default(), axes, read);
    if crs.is_none() && seems_in_degrees(&stack) {
        stack.crs = Crs::LonLat;
        stack
            .notes
            .push("with no .prj file, the grid is taken to be in degrees; if not, pass --crs none".into());
    }
    Ok(stack)
}

/// Fine cells far from the origin, all within the range of degrees, are hardly ever anything else.
fn seems_in_degrees(stack: &Stack) -> bool {
    let bounds = stack.bounds();
    could_be_degrees(bounds.min)
        && could_be_degrees(bounds.max)
        && stack.axes[1].step() < 0.1
        && bounds.clamp(Vec2::zeros()).norm() > bounds.size().max().max(1.0)
}

/// The format has no thousands separators, so a comma can only be a decimal mark.
fn cell(word: &str) -> Result<f64> {
    let value =
        word.parse().ok().or_else(|| number(word, word.contains(',').then_some(Decimal::Comma)).ok()?);
    value.ok_or_else(|| Error(format!("{} is not a number", quoted(word))))
}

fn value_of(header: &Header, keys: &[&str]) -> Result<f64> {
    let value = keys.iter().find_map(|key| header.get(key)).filter(|value| value.is_finite());
    value.copied().ok_or_else(|| Error(format!("the grid's header gives no {}", keys[0])))
}

fn counts(header: &Header) -> Result<[usize; 2]> {
    checked_counts(value_of(header, &["ncols"])? as u64, value_of(header, &["nrows"])? as u64)
}

/// The header, and at most as many values as it promises.
fn parse(text: impl Read) -> Result<(Header, Vec<f64>)> {
    let mut header = Header::new();
    let mut key = None;
    let mut values = Vec::new();
    let [mut columns, mut rows] = [0; 2];
    for (number, line) in (1..).zip(BufReader::new(text).lines()) {
        let placed = |error: Error| error.at(format!("line {number}"));
        for word in line?.split(|letter| letter <= ' ').filter(|word| !word.is_empty()) {
            match (key.take(), cell(word)) {
                (Some(key), value) => _ = header.insert(key, value.map_err(|error| error.at(key))?),
                (None, Err(_)) if values.is_empty() => key = Some(key_of(word)?),
                (None, value) => {
                    if values.is_empty() {
                        [columns, rows] = counts(&header)?;
                    } else if values.len() == columns * rows {
                        refuse!("line {number}: there are more values than the header's {columns} x {rows}");
                    }
                    values.push(value.map_err(placed)?);
                }
            }
        }
    }
    Ok((header, values))
}

fn key_of(word: &str) -> Result<&'static str> {
    let spelt = word.to_lowercase().replace("centre", "center").replace("nodata_value", "nodata");
    let key = OPENERS.into_iter().chain(OTHER_KEYS).find(|key| *key == spelt);
    key.ok_or_else(|| Error(format!("{} is not a key of a grid's header", quoted(word))))
}
