//! ESRI ASCII grids.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read},
};

use peakflock_core::Vec2;

use super::{
    axis::Axis,
    metadata::Metadata,
    stack::{Stack, blank, checked_counts},
};
use crate::{
    Choice, Crs, Decimal, Error, Result, Sidecars, could_be_degrees, decoded, number, quoted, refuse,
};

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
/// The format's marker when the header names none.
const DEFAULT_NO_DATA: f64 = -9999.0;
const MAX_WORD_BYTES: usize = 400;

/// Whether a file that starts like this is an ASCII grid.
pub(crate) fn starts(head: &[u8]) -> bool {
    let mut words = Words::new(decoded(head));
    let is_key = |word: &str| KEYS[..7].iter().any(|key| word.eq_ignore_ascii_case(key));
    words.next().is_ok_and(|word| word.is_some_and(is_key))
}

pub(crate) fn read(bytes: impl Read, sidecars: Sidecars, choice: &Choice) -> Result<Stack> {
    let mut words = Words::new(decoded(bytes));
    let (header, first) = read_header(&mut words)?;
    let get = |keys: &[&str]| match keys.iter().find_map(|key| header.get(key)) {
        Some(value) if value.is_finite() => Ok(*value),
        _ => refuse!("the grid's header gives no {}", keys[0]),
    };
    let [columns, rows] = checked_counts(get(&["ncols"])? as u64, get(&["nrows"])? as u64)?;
    let step = Vec2::new(get(&["cellsize", "dx"])?, get(&["cellsize", "dy"])?);
    if step.min() <= 0.0 {
        refuse!("cellsize must be above zero");
    }
    let edge = |corner, centre, step: f64| {
        get(&[corner]).or_else(|error| get(&[centre]).map(|centre| centre - step / 2.0).map_err(|_| error))
    };
    let (west, south) = (edge("xllcorner", "xllcenter", step.x)?, edge("yllcorner", "yllcenter", step.y)?);
    let axes = [Axis::even(west, step.x, columns)?, Axis::even(south + step.y * rows as f64, -step.y, rows)?];

    let mut values = Vec::from_iter(first);
    while let Some(word) = words.next()? {
        if values.len() == columns * rows {
            refuse!("line {}: there are more values than the header's {columns} x {rows}", words.line);
        }
        let value = cell(word);
        values.push(value.map_err(|error| error.at(format!("line {}", words.line)))?);
    }
    if values.len() < columns * rows {
        refuse!("the file is truncated: it holds {} of the header's {columns} x {rows} values", values.len());
    }
    blank(&mut values, Some(header.get("nodata_value").copied().unwrap_or(DEFAULT_NO_DATA)));
    let metadata = Metadata::read(None, sidecars)?;
    metadata.number(0, "nodatavalue").inspect(|&marker| blank(&mut values, Some(marker)));
    metadata.unpack(0, &mut values);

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

/// The header's keys, and the first value after them.
fn read_header(words: &mut Words<impl Read>) -> Result<(BTreeMap<&'static str, f64>, Option<f64>)> {
    let mut header = BTreeMap::new();
    while let Some(word) = words.next()? {
        let spelt = word.to_ascii_lowercase().replace("centre", "center");
        let Some(key) =
            KEYS.into_iter().find(|key| *key == spelt || key.strip_suffix("_value") == Some(&spelt))
        else {
            let Ok(first) = cell(word) else { refuse!("{} is not a key of a grid's header", quoted(word)) };
            return Ok((header, Some(first)));
        };
        header.insert(key, cell(words.next()?.unwrap_or_default()).map_err(|error| error.at(key))?);
    }
    Ok((header, None))
}

/// The words of a text, without holding a whole line: a grid may be written on one.
struct Words<R> {
    text: BufReader<R>,
    word: Vec<u8>,
    line: u64,
}

impl<R: Read> Words<R> {
    fn new(text: R) -> Self {
        Self { text: BufReader::with_capacity(1 << 16, text), word: Vec::new(), line: 1 }
    }

    fn next(&mut self) -> io::Result<Option<&str>> {
        let is_gap = |byte: &&u8| **byte <= b' ';
        self.word.clear();
        loop {
            let buffer = self.text.fill_buf()?;
            let gap = if self.word.is_empty() { buffer.iter().take_while(is_gap).count() } else { 0 };
            let end = gap + buffer[gap..].iter().take_while(|byte| !is_gap(byte)).count();
            self.line += buffer[..gap].iter().filter(|&&byte| byte == b'\n').count() as u64;
            self.word.extend_from_slice(&buffer[gap..end]);
            let finished = end < buffer.len() || buffer.is_empty() || self.word.len() > MAX_WORD_BYTES;
            self.text.consume(end);
            if finished {
                let word =
                    str::from_utf8(&self.word).map_err(|_| io::Error::other("the grid is not text"))?;
                return Ok(Some(word).filter(|word| !word.is_empty()));
            }
        }
    }
}
