//! Excel and OpenDocument workbooks, as the text of the sheet that holds the table.

use std::io::{self, Cursor};

use calamine::{Data, Reader, Sheets, open_workbook_auto_from_rs};

use super::layout::{HEAD_BYTES, Layout};
use crate::{
    Result, because,
    input::{MAX_UNPACKED_BYTES, ZIP},
    listed, narrow, refuse,
};

pub(super) const MAX_BYTES: u64 = 256 << 20;
const UNREADABLE: &str = "cannot read the workbook";

pub(super) fn starts(head: &[u8]) -> bool {
    head.starts_with(ZIP) || head.starts_with(b"\xd0\xcf\x11\xe0")
}

/// CSV with a line for each row, so that lines are numbered as the rows are.
pub(super) fn text_of(bytes: &[u8]) -> Result<Vec<u8>> {
    if let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) {
        let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
        if sizes.fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES {
            refuse!("the workbook unpacks to more than the limit of 2 GiB; save the sheet as CSV");
        }
    }
    let Ok(mut workbook) = open_workbook_auto_from_rs(Cursor::new(bytes)) else {
        refuse!(
            "this is a zip archive, or a workbook that is damaged or has a password; unpack it, or save it as CSV"
        )
    };
    let mut sheets = Vec::new();
    for sheet in workbook
        .sheets_metadata()
        .to_vec()
        .into_iter()
        .filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet)
    {
        let text = sheet_text(&mut workbook, &sheet.name)?;
        let layout = Layout::detect(&text[..text.len().min(HEAD_BYTES)]);
        sheets.extend(layout.map(|layout| (sheet.name, layout, text)));
    }
    narrow(&mut sheets, |(_, layout, _)| layout.numeric.iter().filter(|&&numeric| numeric).count() > 1);
    narrow(&mut sheets, |(_, layout, _)| layout.familiar_names() > 1);
    if sheets.len() > 1 {
        let names = listed(sheets.iter().map(|(name, ..)| name));
        refuse!("several sheets hold tables ({names}); save the one that you mean as a file of its own");
    }
    Ok(sheets.pop().map(|(.., text)| text).unwrap_or_default())
}

fn sheet_text(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut last = (0, 0);
    let mut add = |(row, column): (u32, u32), cell: &Data| {
        let commas = column.saturating_sub(if row > last.0 { 0 } else { last.1 });
        if text.len() as u64 + u64::from(commas) + u64::from(row) > MAX_UNPACKED_BYTES / 2 {
            return Err(io::Error::other("the sheet holds more than the limit of 1 GiB of text"));
        }
        text.extend((last.0..row).map(|_| b'\n').chain((0..commas).map(|_| b',')));
        text.extend(cell_text(cell).bytes());
        last = (row, column);
        Ok(())
    };
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell, since one stray cell far away would make the whole range vast.
        let mut cells = workbook.worksheet_cells_reader(name).map_err(because(UNREADABLE))?;
        while let Some(cell) = cells.next_cell().map_err(because(UNREADABLE))? {
            add(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = workbook.worksheet_range(name).map_err(because(UNREADABLE))?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, cell)| add((top + row as u32, left + column as u32), cell))?;
    }
    text.push(b'\n');
    Ok(text)
}

fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_duration() => (time.as_f64() * 86_400.0).to_string(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date =
                if time.as_f64() < 1.0 { String::new() } else { format!("{year}-{month:02}-{day:02} ") };
            format!("{date}{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        Data::DurationIso(clock) => clock.trim_matches(['P', 'T', 'S']).replace(['H', 'M'], ":"),
        Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " ")),
        other => other.to_string(),
    }
}
