//! What the user picks where a file leaves a choice.

use crate::{
    Crs, Result,
    error::{listed, quoted, refuse},
    table::words,
};

#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// A variable, a column of values or a band.
    pub variable: Option<String>,
    /// A value on each further axis, separated by commas.
    pub level: Option<String>,
    /// The columns of x, y and perhaps time, separated by commas.
    pub columns: Option<String>,
    /// Takes the place of what the file says.
    pub crs: Option<Crs>,
}

impl Choice {
    /// The index of the chosen variable, or of the only one.
    pub(crate) fn variable_among(&self, names: &[String]) -> Result<usize> {
        let candidates = listed(names);
        match (&self.variable, names.len()) {
            (_, 0) => refuse!("the file holds no values to map"),
            (None, 1) => Ok(0),
            (None, _) => refuse!("the file holds several variables; pick one with --variable: {candidates}"),
            (Some(name), _) => match position_of(names, name) {
                Some(index) => Ok(index),
                None => {
                    refuse!("there is no variable {}; --variable takes one of: {candidates}", quoted(name))
                }
            },
        }
    }
}

/// Finds a name as it is, or else in any letter case, or else with any punctuation between its words.
pub(crate) fn position_of(names: &[String], name: &str) -> Option<usize> {
    let position = |matches: &dyn Fn(&str) -> bool| names.iter().position(|other| matches(other));
    position(&|other| other == name)
        .or_else(|| position(&|other| other.to_lowercase() == name.to_lowercase()))
        .or_else(|| position(&|other| words(other) == words(name)))
}
