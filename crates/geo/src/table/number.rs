//! Numbers and angles as people write them.

use crate::{Result, quoted, refuse};

/// The mark between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// The mark that these cells must be using, if some show it and none contradict it.
    pub(super) fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut marks = cells.filter_map(|cell| match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        });
        let first = marks.next()?;
        marks.all(|mark| mark == first).then_some(first)
    }

    /// Reads a number whose whole part may be grouped in threes by the other mark or by spaces.
    fn read(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let cell = cell.replace('\u{2212}', "-");
        let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, "0"));
        let groups: Vec<_> = whole.split([other, ' ', '\'', '\u{a0}', '\u{202f}']).collect();
        let lead = groups[0].trim_start_matches(['-', '+']);
        let in_threes = (1..=3).contains(&lead.len())
            && !lead.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()));
        if (groups.len() > 1 && !in_threes) || whole.is_empty() && !cell.contains(mark) {
            return None;
        }
        let digits = groups.concat();
        let plain = if cell.contains(mark) { format!("{digits}.{fraction}") } else { digits };
        plain.parse().ok().filter(|value: &f64| value.is_finite() && (mark == '.' || !fraction.is_empty()))
    }
}

/// The number in a cell like `<0.5`, which is beyond what the sensor can tell.
pub(super) fn limit_in(cell: &str) -> Option<&str> {
    cell.strip_prefix(['<', '>', '≤', '≥']).map(|limit| limit.trim_start_matches(['=', ' ']))
}

pub(super) fn is_number(cell: &str) -> bool {
    let cell = limit_in(cell).unwrap_or(cell);
    cell.contains(|letter: char| letter.is_ascii_digit())
        && (cell.parse::<f64>().is_ok()
            || Decimal::Point.read(cell).or_else(|| Decimal::Comma.read(cell)).is_some())
}

/// Whether the cell is one of the ways in which loggers and spreadsheets say that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 13] =
        ["", "-", "--", ".", "?", "na", "n/a", "n.a.", "nat", "null", "none", "#n/a", "#name?"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || (cell.starts_with('#') && cell.ends_with('!') && !cell.contains(' '))
        || cell.parse::<f64>().is_ok_and(|value| !value.is_finite())
}

/// The number in a cell, NaN if it says that it has none, or `None` if it holds something else. `decimal` settles
/// cells like `1,234`, which are otherwise an error.
pub(crate) fn number(cell: &str, decimal: Option<Decimal>) -> Result<Option<f64>> {
    if decimal != Some(Decimal::Comma)
        && let Ok(value) = cell.parse::<f64>()
    {
        return Ok(Some(if value.is_finite() { value } else { f64::NAN }));
    }
    match (Decimal::Point.read(cell), Decimal::Comma.read(cell), decimal) {
        (Some(point), Some(comma), None) if point != comma => refuse!(
            "{} could mean {comma} or {point}; save the table with decimal points and no thousands separators",
            quoted(cell)
        ),
        (_, Some(value), Some(Decimal::Comma)) | (Some(value), ..) | (_, Some(value), _) => Ok(Some(value)),
        _ => Ok(is_missing(cell).then_some(f64::NAN)),
    }
}

/// An angle written like `52.1 N`, `4°30'15"W` or `52 07.5`. NMEA's `5207.5N` keeps its digits.
pub(super) fn angle(cell: &str) -> Option<f64> {
    let cell = cell.to_ascii_uppercase();
    // The last mark is a degree sign in an encoding other than UTF-8.
    let marks = ['°', 'º', '\'', '′', '’', '"', '″', '”', ' ', ':', char::REPLACEMENT_CHARACTER];
    let parts = cell.trim_matches(['N', 'S', 'E', 'W', '-']).split(marks).filter(|part| !part.is_empty());
    let parts: Vec<f64> = parts.map(|part| part.replace(',', ".").parse().ok()).collect::<Option<_>>()?;
    let sound = (1..=3).contains(&parts.len())
        && (0.0..=if parts.len() == 1 { 18_000.0 } else { 360.0 }).contains(&parts[0])
        && parts[1..].iter().all(|part| (0.0..=60.0).contains(part));
    let size = parts.iter().rev().fold(0.0, |finer, part| part + finer / 60.0);
    sound.then_some(if cell.contains(['S', 'W', '-']) { -size } else { size })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coordinate(cell: &str, decimal: Option<Decimal>) -> Option<f64> {
        number(cell, decimal).ok()?.or_else(|| angle(cell))
    }

    #[test]
    fn spellings_of_a_number() {
        for (cell, decimal, expected) in [
            ("1.5e3", None, 1500.0),
            ("12,5", None, 12.5),
            ("0,125", None, 0.125),
            ("1,5E-03", None, 0.0015),
            ("\u{2212}3.5", None, -3.5),
            ("1,234.5", None, 1234.5),
            ("1.234,5", None, 1234.5),
            ("1\u{a0}234,5", None, 1234.5),
            ("1,234", Some(Decimal::Point), 1234.0),
            ("1,234", Some(Decimal::Comma), 1.234),
            ("1.234", Some(Decimal::Comma), 1234.0),
            ("52.5 S", None, -52.5),
            ("4°30'36\"E", None, 4.51),
        ] {
            assert!((coordinate(cell, decimal).unwrap() - expected).abs() < 1e-12, "{cell}");
        }
        for cell in ["1,234", "12 m", "<0.1", "1,2,3"] {
            assert!(coordinate(cell, None).is_none(), "{cell}");
        }
        for cell in ["", "NA", "NaN", "-inf", "#DIV/0!"] {
            assert!(number(cell, Some(Decimal::Comma)).unwrap().unwrap().is_nan(), "{cell}");
        }
    }
}
