//! The response network: a mixture for each piece of the samples.

use std::array::from_fn;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::{
    Axis, Error, Interval, KdTree, Lattice, Pieces, Regression, Scale, Settings,
    mixture::{LANES, Mixture},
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
    /// Where the samples are, if they are not the points of the lattice.
    places: Option<KdTree>,
    /// Empty if all are linear.
    observation_scales: Vec<Scale>,
    response_scales: Vec<Scale>,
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
        Ok(Self {
            observation: observation.clone(),
            response: response.to_vec(),
            owners: cut.owners,
            pieces,
            places: None,
            observation_scales: Vec::new(),
            response_scales: Vec::new(),
        })
    }

    /// Fits samples that lie anywhere. All its bounds are 0 and 1, until [`Self::on_axes`] sets them.
    pub fn fit_scattered(cut: &Pieces, regression: Regression) -> Self {
        let pieces = cut.fit(regression);
        let inputs = pieces[0].widths.len();
        let several = pieces.len() > 1;
        Self {
            observation: Lattice { bounds: vec![Interval::UNIT; inputs], samples: vec![1; inputs] },
            response: vec![Interval::UNIT; pieces[0].bias.len()],
            owners: if several { cut.owners.clone() } else { vec![0] },
            pieces,
            places: several.then(|| cut.places.clone()),
            observation_scales: Vec::new(),
            response_scales: Vec::new(),
        }
    }

    /// The same function of fractions, between other bounds and on other scales.
    ///
    /// # Panics
    /// If the numbers of axes are not [`Self::inputs`] and [`Self::outputs`].
    pub fn on_axes(mut self, observation: &[Axis], response: &[Axis]) -> Self {
        assert_eq!([observation.len(), response.len()], [self.inputs(), self.outputs()]);
        let apart = |axes: &[Axis]| axes.iter().map(|axis| (axis.bounds, axis.scale)).unzip();
        (self.observation.bounds, self.observation_scales) = apart(observation);
        (self.response, self.response_scales) = apart(response);
        self
    }

    /// The response, always within its bounds. An observation outside the learnt bounds is moved onto them.
    ///
    /// # Panics
    /// If the observation's length is not [`Self::inputs`].
    pub fn predict(&self, observation: &[f64]) -> Vec<f64> {
        assert_eq!(observation.len(), self.inputs(), "one number for each axis of the observation");
        let axes = self.observation_axes().into_iter().zip(observation);
        let point: Vec<f64> = axes.map(|(axis, &value)| axis.fraction(value)).collect();
        let mut response = self.pieces[self.piece_at(&point)].predict(&point);
        response.iter_mut().zip(self.response_axes()).for_each(|(value, axis)| *value = axis.at(*value));
        response
    }

    /// The same to within rounding, and several times as fast, for observations and responses that are laid end to end.
    /// An observation with a NaN gets a response of NaN.
    pub fn predict_all(&self, observations: &[f64]) -> Vec<f64> {
        let inputs = self.inputs();
        let outputs = self.outputs();
        let observation_axes = self.observation_axes();
        let response_axes = self.response_axes();
        let fraction = |(&value, axis): (&f64, &Axis)| axis.fraction(value);
        let points: Vec<_> = observations.iter().zip(observation_axes.iter().cycle()).map(fraction).collect();
        let mut rows_by_piece = vec![Vec::new(); self.pieces.len()];
        for (row, observation) in observations.chunks_exact(inputs).enumerate() {
            if !observation.iter().any(|value| value.is_nan()) {
                rows_by_piece[self.piece_at(&points[row * inputs..][..inputs])].push(row);
            }
        }
        let mut responses = vec![f64::NAN; observations.len() / inputs * outputs];
        for (piece, rows) in self.pieces.iter().zip(&rows_by_piece) {
            for rows in rows.chunks(LANES) {
                let lanes = |axis| from_fn(|lane| points[rows[lane % rows.len()] * inputs + axis]);
                let answers = piece.predict_lanes(&(0..inputs).map(lanes).collect::<Vec<_>>());
                for (output, (lanes, axis)) in answers.iter().zip(&response_axes).enumerate() {
                    for (row, &fraction) in rows.iter().zip(lanes) {
                        responses[row * outputs + output] = axis.at(fraction);
                    }
                }
            }
        }
        responses
    }

    fn piece_at(&self, point: &[f64]) -> usize {
        let sample = match &self.places {
            Some(places) => places.nearest(point, 1, |_| true)[0],
            None => self.observation.nearest(point),
        };
        self.owners[sample] as usize
    }

    /// The same function with every response moved by these fractions of its bounds.
    pub fn shifted(mut self, fractions: &[f64]) -> Self {
        for piece in &mut self.pieces {
            piece.bias.iter_mut().zip(fractions).for_each(|(bias, shift)| *bias += shift);
        }
        self
    }

    pub fn inputs(&self) -> usize {
        self.observation.axes()
    }

    pub fn outputs(&self) -> usize {
        self.response.len()
    }

    pub fn observation_axes(&self) -> Vec<Axis> {
        Axis::each(&self.observation.bounds, &self.observation_scales)
    }

    pub fn response_axes(&self) -> Vec<Axis> {
        Axis::each(&self.response, &self.response_scales)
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

/// The fields with a default came with version 2 of the model.
#[derive(Deserialize)]
struct Unchecked {
    observation: Lattice,
    response: Vec<Interval>,
    owners: Vec<u32>,
    pieces: Vec<Mixture>,
    #[serde(default)]
    places: Option<KdTree>,
    #[serde(default)]
    observation_scales: Vec<Scale>,
    #[serde(default)]
    response_scales: Vec<Scale>,
}

impl TryFrom<Unchecked> for Network {
    type Error = &'static str;

    fn try_from(unchecked: Unchecked) -> Result<Self, Self::Error> {
        let Unchecked { observation, response, owners, pieces, places, observation_scales, response_scales } =
            unchecked;
        let network =
            Self { observation, response, owners, pieces, places, observation_scales, response_scales };
        let inputs = network.observation.bounds.len();
        let outputs = network.outputs();
        let ordered =
            network.observation_axes().into_iter().chain(network.response_axes()).all(Axis::is_valid);
        if inputs == 0 || outputs == 0 || !ordered {
            return Err("its bounds are missing or out of order");
        }
        let samples = match &network.places {
            Some(places) => places.points().iter().filter(|place| place.len() == inputs).count(),
            None => network.observation.size(),
        };
        let covered = network.inputs() == inputs && samples > 0 && network.owners.len() == samples;
        if !covered || network.owners.iter().any(|&owner| owner as usize >= network.pieces.len()) {
            return Err("its pieces do not cover its samples");
        }
        if !network.pieces.iter().all(|piece| piece.is_valid(inputs, outputs)) {
            return Err("its Gaussians do not match its bounds");
        }
        Ok(network)
    }
}
