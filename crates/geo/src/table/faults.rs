//! The rows that cannot be used, and why.

use crate::{Result, listed, refuse};

/// Reasons are given for this many rows, and only the lines of the rest.
const EXPLAINED: usize = 5;
/// If more than one row in this many is bad, the table is more likely misread than damaged.
const RARE: usize = 10;

#[derive(Debug, Default)]
pub(crate) struct Faults {
    lines: Vec<u64>,
    reasons: Vec<String>,
    /// How many of them are no sign that the rest is misread, such as words in place of a fix.
    pub(crate) harmless: usize,
}

impl Faults {
    /// The reason follows the words "line 7".
    pub(crate) fn add(&mut self, line: u64, reason: String) {
        self.lines.push(line);
        self.reasons.extend((self.lines.len() <= EXPLAINED).then(|| format!("{line}{reason}")));
    }

    /// A note for each fault, unless faults are common among these `rows`. `unit` is what the file's rows are called.
    pub(crate) fn into_notes(self, rows: usize, unit: &str) -> Result<Vec<String>> {
        let count = self.lines.len();
        if count - self.harmless > (rows / RARE).max(1) || count == rows {
            refuse!("{count} of {rows} rows are bad, which is too many to skip: {unit} {}", self.reasons[0]);
        }
        let others = listed(self.lines.iter().skip(EXPLAINED).map(u64::to_string));
        let others = (count > EXPLAINED).then(|| format!("also skipped these bad {unit}s: {others}"));
        Ok(self.reasons.iter().map(|reason| format!("skipped {unit} {reason}")).chain(others).collect())
    }
}
