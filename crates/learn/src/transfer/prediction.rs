//! Carrying the neighbours' bests over to one's own observation.
//!
//! The results are guesses, to be evaluated and never trusted: across a jump, a neighbour is no guide.

use peakflock_response::{Example, Kernel, Network, Pieces, Regression};

use super::{kriging::interpolate, message::Message, species::Species};
use crate::{
    objective::Point,
    optimise::{Matrix, gap, inside, quantile},
    tuning::*,
};

pub(super) struct Guess {
    pub(super) point: Point,
    /// The likely error in each coordinate.
    pub(super) miss: f64,
}

impl Species {
    /// One guess if the neighbours agree. Otherwise there is also one from each of two camps,
    /// and one from the half with the lower losses.
    pub(super) fn guesses(&self) -> Vec<Guess> {
        let informed = self.inbox.iter().any(|message| message.model.profile.is_some());
        let useful = self.inbox.iter().filter(|message| message.model.profile.is_some() == informed);
        let all: Vec<&Message> = useful.take(MAX_KRIGED).collect();
        let Some(consensus @ Guess { miss, .. }) = krige(&self.place, &all) else { return Vec::new() };
        let mut guesses = vec![consensus];
        if miss > NEWS {
            let usual = quantile(all.iter().map(|message| message.best.loss), 0.5);
            let better = all.iter().copied().filter(|message| Some(message.best.loss) <= usual).collect();
            for guess in
                camps(&all).into_iter().chain([better]).filter_map(|group| krige(&self.place, &group))
            {
                match guesses.iter_mut().find(|kept| gap(&kept.point, &guess.point) < NEWS) {
                    Some(kept) if guess.miss < kept.miss => *kept = guess,
                    Some(_) => {}
                    None => guesses.push(guess),
                }
            }
        }
        if self.corrector.is_some()
            && self.task.is_none()
            && self.inbox.len() > self.place.len() + 1
            && miss > MIN_RADIUS
        {
            guesses.insert(0, Guess { point: regress(&self.place, &self.inbox), miss });
        }
        guesses
    }
}

/// A better guess at far more cost: the kriging that makes the final function, which knows the directions in
/// which bests are loose. Those of higher loss count for less.
fn regress(place: &[f64], messages: &[Message]) -> Point {
    let losses = messages.iter().map(|message| message.best.loss);
    let [least, usual] = [0.0, 0.5].map(|share| quantile(losses.clone(), share).unwrap_or(0.0));
    let example = |message: &Message| Example {
        place: message.place.clone(),
        response: message.best.point.as_slice().to_vec(),
        doubt: ((message.best.loss - least) / (usual - least).max(TINY)).clamp(LEAST_DOUBT, MAX_CONDITION),
    };
    let examples: Vec<Example> = messages.iter().map(example).collect();
    let network = Network::fit_scattered(&Pieces::smooth(&examples), Regression::Kriging(Kernel::Gaussian));
    network.predict(place).into()
}

/// The least loss at `place`, to judge by the neighbours'.
pub(crate) fn expected_loss(place: &[f64], messages: &[Message]) -> f64 {
    let nearest = messages.first().map_or(0.0, |message| message.best.loss);
    let departures = Matrix::from_fn(messages.len(), 1, |row, _| messages[row].best.loss - nearest);
    let offsets: Vec<Point> = messages.iter().map(|message| message.offset(place)).collect();
    nearest + interpolate(&offsets, &departures).map_or(0.0, |(value, _)| value[0])
}

/// The nearest neighbour's response, corrected by kriging the others' departures from it.
fn krige(place: &[f64], messages: &[&Message]) -> Option<Guess> {
    let anchor = &messages.first()?.best.point;
    let departure = |row: usize, column: usize| messages[row].best.point[column] - anchor[column];
    let offsets: Vec<Point> = messages.iter().map(|message| message.offset(place)).collect();
    let (value, miss) = interpolate(&offsets, &Matrix::from_fn(messages.len(), anchor.len(), departure))?;
    let miss = if messages.len() > place.len() + 1 { miss } else { USUAL_SLOPE * offsets[0].norm() };
    Some(Guess { point: inside(anchor + value), miss })
}

/// The messages in two groups, round the two responses that lie furthest apart.
fn camps<'a>(messages: &[&'a Message]) -> [Vec<&'a Message>; 2] {
    let apart = |a: &Message, b: &Message| a.best.point.metric_distance(&b.best.point);
    let furthest = |from| messages.iter().copied().max_by(|a, b| apart(a, from).total_cmp(&apart(b, from)));
    let first = furthest(messages[0]).unwrap_or(messages[0]);
    let second = furthest(first).unwrap_or(first);
    messages.iter().partition(|message| apart(message, first) <= apart(message, second)).into()
}
