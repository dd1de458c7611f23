//! The response network: a mixture for each piece of the samples.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Interval, Lattice, Settings,
    mixture::Mixture,
    pieces::partition,
    selection::{Examples, choose},
};

/// A learnt response function. It is checked whenever it is deserialised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Network {
    observation: Lattice,
    response: Vec<Interval>,
    /// The piece that answers near each sample.
    owners: Vec<u32>,
    pieces: Vec<Mixture>,
}

impl Network {
    /// Fits the `samples`, one for each point of `observation`; `None` where no response is known.
    ///
    /// # Panics
    /// If the samples' number or lengths do not match the two spaces.
    pub fn fit(
        observation: &Lattice,
        response: &[Interval],
        samples: &[Option<Vec<f64>>],
        settings: Settings,
    ) -> Result<Self, Error> {
        assert_eq!(samples.len(), observation.size(), "one sample for each point");
        let as_fractions = |sample: &Vec<f64>| {
            DVector::from_fn(response.len(), |output, _| response[output].fraction(sample[output]))
        };
        let samples: Vec<_> = samples.iter().map(|sample| sample.as_ref().map(as_fractions)).collect();
        let cut = partition(observation, &samples);
        if cut.examples.is_empty() {
            return Err(Error::NoSamples);
        }
        let spacing: Vec<f64> =
            observation.samples.iter().map(|&count| 1.0 / (count.max(2) - 1) as f64).collect();
        let fit = |points: &Vec<usize>| {
            let rows: Vec<_> =
                points.iter().flat_map(|&point| &samples[point]).map(DVector::transpose).collect();
            let points = points.iter().map(|&point| observation.fractions(point)).collect();
            let examples = Examples { points, values: DMatrix::from_rows(&rows) };
            Mixture::fit(&examples, choose(&examples, &spacing, settings))
        };
        let pieces = cut.examples.iter().map(fit).collect();
        Ok(Self { observation: observation.clone(), response: response.to_vec(), owners: cut.owners, pieces })
    }

    /// The response, always within its bounds. An observation outside the learnt bounds is moved onto them.
    ///
    /// # Panics
    /// If the observation's length is not [`Self::inputs`].
    pub fn predict(&self, observation: &[f64]) -> Vec<f64> {
        assert_eq!(observation.len(), self.inputs(), "one number for each axis of the observation");
        let axes = self.observation.bounds.iter().zip(observation);
        let point: Vec<f64> = axes.map(|(bounds, &value)| bounds.fraction(value)).collect();
        let mut response =
            self.pieces[self.owners[self.observation.nearest(&point)] as usize].predict(&point);
        response.iter_mut().zip(&self.response).for_each(|(value, bounds)| *value = bounds.at(*value));
        response
    }

    pub fn inputs(&self) -> usize {
        self.observation.axes()
    }

    pub fn outputs(&self) -> usize {
        self.response.len()
    }

    pub fn observation_bounds(&self) -> &[Interval] {
        &self.observation.bounds
    }

    pub fn response_bounds(&self) -> &[Interval] {
        &self.response
    }

    pub fn pieces(&self) -> usize {
        self.pieces.len()
    }

    pub fn gaussians(&self) -> usize {
        self.pieces.iter().map(Mixture::gaussians).sum()
    }
}

#[derive(Deserialize)]
struct Unchecked {
    observation: Lattice,
    response: Vec<Interval>,
    owners: Vec<u32>,
    pieces: Vec<Mixture>,
}

impl TryFrom<Unchecked> for Network {
    type Error = &'static str;

    fn try_from(Unchecked { observation, response, owners, pieces }: Unchecked) -> Result<Self, Self::Error> {
        let (inputs, outputs) = (observation.bounds.len(), response.len());
        let ordered = observation.bounds.iter().chain(&response).all(|bounds| bounds.is_valid());
        if inputs == 0 || outputs == 0 || !ordered {
            return Err("its bounds are missing or out of order");
        }
        let covered =
            observation.axes() == inputs && !owners.is_empty() && owners.len() == observation.size();
        if !covered || owners.iter().any(|&owner| owner as usize >= pieces.len()) {
            return Err("its pieces do not cover its samples");
        }
        if !pieces.iter().all(|piece| piece.is_valid(inputs, outputs)) {
            return Err("its Gaussians do not match its bounds");
        }
        Ok(Self { observation, response, owners, pieces })
    }
}
