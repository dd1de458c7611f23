//! The tables of observations and responses: their headers, their rows, and finding their columns.

use std::io::{self, Write};

use peakflock_geo::Table;

/// One line of CSV, quoted where a name needs it.
pub fn header<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(names).expect("memory takes any record");
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes any record")).trim_end().to_owned()
}

/// One line of CSV, in which NaN is an empty cell.
pub fn write_row(out: &mut impl Write, numbers: impl Iterator<Item = f64>) -> io::Result<()> {
    for (column, number) in numbers.enumerate() {
        let comma = if column > 0 { "," } else { "" };
        if number.is_nan() { write!(out, "{comma}") } else { write!(out, "{comma}{number:?}") }?;
    }
    writeln!(out)
}

pub(super) fn has_header(table: &Table) -> bool {
    !table.names().iter().cloned().eq((1..=table.names().len()).map(|number| number.to_string()))
}

/// The columns of these names, or all of them if there is no header and they are as many.
pub fn find_columns(table: &Table, wanted: &[String]) -> Result<Vec<usize>, String> {
    if !has_header(table) && table.names().len() == wanted.len() {
        return Ok((0..wanted.len()).collect());
    }
    let mismatch = || {
        format!(
            "the model takes the columns {}, and this table has {}",
            wanted.join(","),
            table.names().join(",")
        )
    };
    // A further numbered column means that the table is for another model.
    if wanted[0] == "o1" && table.find(&format!("o{}", wanted.len() + 1)).is_some() {
        return Err(mismatch());
    }
    wanted.iter().map(|name| table.find(name).ok_or_else(mismatch)).collect()
}
