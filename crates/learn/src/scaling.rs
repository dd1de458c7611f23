//! Between the user's numbers and the optimisers': a response becomes a point of the unit cube, and an award
//! becomes a loss of moderate size.

use serde::{Deserialize, Serialize};

use crate::{Axis, Interval, Problem, Scale};

/// The loss of a response that could not be evaluated. It is finite so that JSON can hold it.
pub(crate) const FAILED: f64 = f64::MAX;
/// Larger losses are cut to this size, so that their squares are finite.
const MAX_LOSS: f64 = 1e100;
/// The optimisers end within about 1e-5 of the cube's side, so a cube this many times wider than needed
/// would leave them only two digits.
const TOO_WIDE: f64 = 1e3;
/// A narrowed axis reaches this many times the responses' spread beyond them, and at least this far.
const PADDING: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// The sides of the cube: the response's bounds, or the part of them that matters.
    pub(crate) axes: Vec<Axis>,
    /// The award of a loss of 1.
    unit: f64,
}

impl Scaling {
    pub(crate) fn new(problem: &Problem) -> Self {
        Self { axes: problem.response_axes(), unit: if problem.minimise { 1.0 } else { -1.0 } }
    }

    pub(crate) fn response(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(self.axes.iter().cycle()).map(|(&fraction, axis)| axis.at(fraction)).collect()
    }

    pub(crate) fn point(&self, response: &[f64]) -> Vec<f64> {
        response.iter().zip(&self.axes).map(|(&value, axis)| axis.fraction(value)).collect()
    }

    pub(crate) fn holds(&self, response: &[f64]) -> bool {
        response.iter().zip(&self.axes).all(|(value, axis)| (axis.bounds.0..=axis.bounds.1).contains(value))
    }

    pub(crate) fn loss(&self, award: Option<f64>) -> f64 {
        award.map_or(FAILED, |award| (award / self.unit).clamp(-MAX_LOSS, MAX_LOSS))
    }

    pub(crate) fn award(&self, loss: f64) -> f64 {
        loss * self.unit + 0.0
    }

    /// A difference of losses, as a difference of awards.
    pub(crate) fn regret(&self, difference: f64) -> f64 {
        (difference * self.unit.abs()).clamp(f64::MIN, f64::MAX)
    }

    /// A larger unit, if nearly all of these awards are huge. Huge ones that are all alike are a mere penalty.
    pub(crate) fn for_awards(&self, awards: &[f64]) -> Option<Self> {
        let size = |share: f64| peakflock_core::quantile(awards.iter().map(|award| award.abs()), share);
        let low = size(0.2)?;
        let huge = low > MAX_LOSS.sqrt() * self.unit.abs() && size(1.0)? > low;
        huge.then(|| Self { unit: low.log2().floor().exp2().copysign(self.unit), ..self.clone() })
    }

    /// Other sides, if the best `responses` so far fill a tiny part of one, or press on a narrowed one.
    pub(crate) fn for_responses(&self, problem: &Problem, responses: &[Vec<f64>]) -> Option<Self> {
        let side = |(index, whole): (usize, Axis)| {
            let now = self.axes[index].bounds;
            let low = responses.iter().map(|response| response[index]).fold(f64::MAX, f64::min);
            let high = responses.iter().map(|response| response[index]).fold(f64::MIN, f64::max);
            let around = |padding: f64| {
                Interval(
                    (low - padding).floor().max(whole.bounds.0),
                    (high + padding).ceil().min(whole.bounds.1),
                )
            };
            let snug = around(PADDING * high.max(-low).max(1.0));
            let near_edge = around(0.01 * (now.1 - now.0));
            let bounds = if whole.scale != Scale::Log && now.1 - now.0 > TOO_WIDE * (snug.1 - snug.0) {
                snug
            } else if near_edge.0 < now.0 || near_edge.1 > now.1 {
                around(PADDING * (now.1 - now.0))
            } else {
                now
            };
            Axis { bounds, ..whole }
        };
        let axes: Vec<Axis> = problem.response_axes().into_iter().enumerate().map(side).collect();
        (!responses.is_empty() && axes != self.axes).then_some(Self { axes, unit: self.unit })
    }
}
