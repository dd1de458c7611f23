//! Rows as a file gives them, and the sifting that leaves the usable ones.

use peakflock_core::Vec2;

use super::{depths::Depths, strays};
use crate::{Faults, Result, Samples, could_be_degrees, listed, quoted, refuse};

pub(crate) struct Log {
    /// Every row, with NaN where a cell has no number.
    pub(crate) all: Samples,
    pub(crate) depths: Option<Depths>,
    /// Each row's line, unless the file has records in place of lines.
    pub(crate) lines: Option<Vec<u64>>,
    pub(crate) faults: Faults,
}

impl Log {
    /// Blanks the positions of the rows whose place or time cannot be right.
    fn blank_bad_fixes(&mut self) {
        let Samples { positions, times, crs, .. } = &mut self.all;
        let mut blank = |positions: &mut [Vec2], row: usize, fault: &str| {
            let [x, y] = std::mem::replace(&mut positions[row], Vec2::repeat(f64::NAN)).into();
            let line = self.lines.as_ref().map_or(row as u64 + 1, |lines| lines[row]);
            self.faults.add(line, format!(": the fix at {x}, {y} {fault}"));
        };
        // A receiver without a fix reports 0, 0, which counts as a place only near others: within 5 degrees or 10 km.
        let is_degrees = crs.is_degrees();
        let is_near = |at: &Vec2| at.amax() > 0.0 && at.amax() <= if is_degrees { 5.0 } else { 1e4 };
        let origin_is_no_fix = !positions.iter().any(is_near) && (is_degrees || positions.len() > 10);
        for row in 0..positions.len() {
            if origin_is_no_fix && positions[row] == Vec2::zeros() {
                positions[row].x = f64::NAN;
            } else if is_degrees && !positions[row].sum().is_nan() && !could_be_degrees(positions[row]) {
                blank(
                    positions,
                    row,
                    "is not a longitude and a latitude (for lengths, name their system with --crs)",
                );
            }
        }
        let wild = strays::find(positions, is_degrees).unwrap_or_default();
        wild.iter().for_each(|&row| blank(positions, row, "is far from all the others"));
        for row in times.as_deref().and_then(strays::in_time).unwrap_or_default() {
            blank(positions, row, "has a time far from those around it");
        }
        self.faults.harmless += wild.len();
    }

    /// The usable rows of one `level`. With none, also the question that their layers raise.
    pub(crate) fn sift(mut self, level: Option<&str>) -> Result<(Samples, Option<String>)> {
        let total = self.all.values.len();
        if total == 0 {
            refuse!("the table has no rows under its header");
        }
        self.blank_bad_fixes();
        let Self { mut all, mut depths, lines, faults } = self;
        all.notes.extend(faults.into_notes(total, lines.map_or("record", |_| "line"))?);
        let is_placed = |row: usize| !all.positions[row].sum().is_nan();
        let is_known =
            |row: usize| !(all.values[row] + all.times.as_ref().map_or(0.0, |times| times[row])).is_nan();
        let is_usable: Vec<_> = (0..total).map(|row| is_placed(row) && is_known(row)).collect();
        all.blanks = (0..total)
            .filter(|&row| is_placed(row) && !is_known(row))
            .map(|row| all.positions[row])
            .collect();
        depths.iter_mut().for_each(|depths| keep(&mut depths.values, &is_usable));
        let usable = keep_rows(&mut all, &is_usable);
        if usable == 0 {
            refuse!("no row has all of {} and {}", listed(&all.columns), quoted(&all.name));
        }
        all.notes.extend(all.crs.doubt_at(all.positions[0]));
        all.skipped = total - usable;
        if usable < total {
            all.notes
                .push(format!("skipped {} of {total} rows that lack a position, value or time", all.skipped));
        }
        let question = match (level, depths) {
            (None, depths) => depths.and_then(|depths| depths.question(&all.positions)),
            (Some(_), None) => refuse!("--level has no effect, since the readings have no depth"),
            (Some(level), Some(depths)) => {
                let in_layer = depths.layer(level, &all.positions)?;
                let kept = keep_rows(&mut all, &in_layer);
                all.notes.push(format!("{kept} of {usable} readings are in the layer at {level}"));
                None
            }
        };
        Ok((all, question))
    }
}

/// Says how many are left.
fn keep_rows(samples: &mut Samples, wanted: &[bool]) -> usize {
    keep(&mut samples.positions, wanted);
    samples.sensors.iter_mut().for_each(|sensors| keep(&mut sensors.of_row, wanted));
    samples.times.iter_mut().chain([&mut samples.values]).for_each(|column| keep(column, wanted));
    samples.values.len()
}

fn keep<T>(column: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    column.retain(|_| wanted.next() == Some(&true));
}
