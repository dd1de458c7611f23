//! Whose readings the rows are.

use crate::{Layout, words};

const COLUMNS: [&str; 3] = ["agent", "vehicle", "sensor"];

/// The sensors that took the readings of a log.
#[derive(Default)]
pub struct Sensors {
    pub names: Vec<String>,
    /// Each row's, as an index of `names`.
    pub of_row: Vec<u32>,
}

impl Sensors {
    /// The column, such as `vehicle` or `Sensor ID`, that says whose each row is.
    pub(crate) fn column(table: &Layout) -> Option<usize> {
        let says_whose = |name: &String| match &words(name)[..] {
            [word] => COLUMNS.contains(&word.as_str()),
            [word, rest] => COLUMNS.contains(&word.as_str()) && ["id", "name"].contains(&rest.as_str()),
            _ => false,
        };
        table.names.iter().position(says_whose)
    }

    /// The index of a name, which is added if it is new.
    pub(crate) fn index_of(names: &mut Vec<String>, name: &str) -> usize {
        /// Past this many, names are those of stations or samples, and the last stands for all the rest.
        const MOST: usize = 256;
        names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.extend((names.len() < MOST).then(|| name.into()));
            names.len() - 1
        })
    }
}
