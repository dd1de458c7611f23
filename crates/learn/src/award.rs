//! What is maximised: A(o, r) in the paper.

/// An award that cannot go on, such as a program that keeps crashing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AwardError(pub String);

/// Any closure from an observation and a response to a number is an award.
pub trait Award {
    /// Scores `responses`, laid end to end, one for each place in `awards`. NaN marks a response that
    /// cannot be evaluated.
    ///
    /// A random award should draw from `seed` alone, so that runs repeat. It may use the same draws for all
    /// the responses of a call, which makes them easier to compare.
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError>;
}

impl<F: FnMut(&[f64], &[f64]) -> f64> Award for F {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        _: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        for (response, award) in responses.chunks(responses.len() / awards.len()).zip(awards) {
            *award = self(observation, response);
        }
        Ok(())
    }
}
