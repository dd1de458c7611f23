//! What the user picks where a file leaves a choice.

use crate::{Crs, Result, listed, position_of, quoted, refuse};

#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// A variable, a column of values or a band.
    pub variable: Option<String>,
    /// A value on each further axis, separated by commas, or the depth of a layer of readings.
    pub level: Option<String>,
    /// The columns of x, y and perhaps time, separated by commas.
    pub columns: Option<String>,
    /// Takes the place of what the file says.
    pub crs: Option<Crs>,
}

impl Choice {
    /// The chosen system, or else the one that the file states. Only then does an unknown one matter.
    pub(crate) fn crs_or(&self, stated: impl FnOnce() -> Result<Option<Crs>>) -> Result<Option<Crs>> {
        if self.crs.is_some() { Ok(self.crs.clone()) } else { stated() }
    }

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
