//! Carrying the neighbours' bests over to one's own observation.
//!
//! The results are guesses, to be evaluated and never trusted: across a jump, a neighbour is no guide.

use peakflock_response::{Example, Kernel, Network, Pieces, Regression};

use super::{kriging::Layout, message::Message};
use crate::{
    objective::Point,
    optimise::geometry::{Matrix, gap, inside, is_finite, quantile},
    tuning::{MIN_RADIUS, SAME_BASIN},
};

/// The error of a guess that rests on too few neighbours to judge it.
const BLIND_MISS: f64 = 0.1;

/// Kriging more neighbours than this at every turn would cost over 100 µs an evaluation.
const MAX_KRIGED: usize = 22;

#[derive(Clone)]
pub(super) struct Guess {
    pub(super) point: Point,
    pub(super) slope: Option<Matrix>,
    /// The likely error in each coordinate.
    pub(super) miss: f64,
    /// The same, but no more than a response usually moves over the distance to the nearest neighbour.
    pub(super) reach: f64,
}

/// One guess if the `messages`, nearest first, agree. Otherwise several, from different groups of them.
pub(super) fn guesses(place: &[f64], messages: &[Message]) -> Vec<Guess> {
    let informed = messages.iter().any(|message| message.model.profile.is_some());
    let all: Vec<&Message> = messages
        .iter()
        .filter(|message| message.model.profile.is_some() == informed)
        .take(MAX_KRIGED)
        .collect();
    let Some((consensus, mut surprises)) = carry(place, &all) else { return Vec::new() };
    let mut guesses = vec![consensus];
    if guesses[0].miss > 0.5 * SAME_BASIN {
        let mut regular = all.clone();
        // Each refit costs the cube of their number.
        let droppable = if all.len() > 16 { 2 } else { all.len().div_ceil(3) };
        while regular.len() > 3.max(all.len() - droppable) {
            let oddest = (0..surprises.len()).max_by(|&a, &b| surprises[a].total_cmp(&surprises[b]));
            regular.remove(oddest.unwrap_or_default());
            let Some((guess, rest)) = carry(place, &regular) else { break };
            let sure = guess.miss < 0.25 * SAME_BASIN;
            guesses.truncate(1);
            guesses.push(guess);
            surprises = rest;
            if sure {
                break;
            }
        }
        guesses.extend(camps(&all).iter().filter_map(|camp| Some(carry(place, camp)?.0)));
        let doubt = guesses[0].miss;
        guesses.retain(|guess| guess.miss < 0.7 * doubt || guess.miss == doubt || guess.miss == BLIND_MISS);
        if guesses.iter().all(|guess| guess.miss > SAME_BASIN) {
            guesses.extend(carry(place, &all[..1]).map(|(guess, _)| guess));
        }
    }
    let mut distinct: Vec<Guess> = Vec::new();
    for guess in guesses {
        match distinct.iter_mut().find(|kept| gap(&kept.point, &guess.point) < 0.5 * SAME_BASIN) {
            Some(kept) if guess.miss < kept.miss => *kept = guess,
            Some(_) => {}
            None => distinct.push(guess),
        }
    }
    distinct
}

/// A better guess than the `consensus` where that is poor, at far more cost: the kriging that makes the final
/// function, which knows the directions in which bests are loose. Those of higher loss count for less.
pub(super) fn refined_guess(place: &[f64], messages: &[Message], consensus: &Guess) -> Option<Guess> {
    (messages.len() > place.len() + 1 && consensus.miss > 0.5 * MIN_RADIUS).then_some(())?;
    let losses = messages.iter().map(|message| message.best.loss);
    let least = quantile(losses.clone(), 0.0)?;
    let usual = (quantile(losses, 0.5)? - least).max(1e-300);
    let example = |message: &Message| Example {
        place: message.place.clone(),
        response: message.best.point.as_slice().to_vec(),
        doubt: ((message.best.loss - least) / usual).clamp(0.1, 1e6),
    };
    let examples: Vec<Example> = messages.iter().map(example).collect();
    let network = Network::fit_scattered(&Pieces::smooth(&examples), Regression::Kriging(Kernel::Gaussian));
    Some(Guess { point: network.predict(place).into(), ..consensus.clone() })
}

/// The least loss at `place`, to judge by the neighbours'.
pub(crate) fn expected_loss(place: &[f64], messages: &[Message]) -> f64 {
    let nearest = messages.first().map_or(0.0, |message| message.best.loss);
    let departures =
        Matrix::from_iterator(messages.len(), 1, messages.iter().map(|message| message.best.loss - nearest));
    let layout = Layout::new(messages.iter().map(|message| message.offset(place)).collect());
    nearest + layout.interpolate(&departures).map_or(0.0, |kriged| kriged.value[0])
}

/// Follows the nearest neighbour's slope, and corrects that line by kriging the others' departures from it.
fn carry(place: &[f64], messages: &[&Message]) -> Option<(Guess, Vec<f64>)> {
    let anchor = messages.first()?;
    let slope =
        anchor.model.slope.clone().unwrap_or_else(|| Matrix::zeros(anchor.best.point.len(), place.len()));
    let start = &anchor.best.point - &slope * anchor.offset(place);
    let offsets: Vec<Point> = messages.iter().map(|message| message.offset(place)).collect();
    let departures = messages
        .iter()
        .zip(&offsets)
        .map(|(message, offset)| (&message.best.point - &start - &slope * offset).transpose());
    let departures = Matrix::from_rows(&departures.collect::<Vec<_>>());
    let kriged = Layout::new(offsets).interpolate(&departures)?;
    let miss = if messages.len() > place.len() + 1 { kriged.miss } else { BLIND_MISS };
    let slope = Some(slope + kriged.slope).filter(is_finite);
    Some((
        Guess {
            point: inside(start + kriged.value),
            slope,
            miss,
            reach: miss.min(0.4 * anchor.offset(place).norm()),
        },
        kriged.surprises,
    ))
}

/// The messages in two groups, round the two responses that lie furthest apart.
fn camps<'a>(messages: &[&'a Message]) -> [Vec<&'a Message>; 2] {
    let apart = |a: &Message, b: &Message| a.best.point.metric_distance(&b.best.point);
    let furthest = |from| {
        messages.iter().copied().max_by(|a, b| apart(a, from).total_cmp(&apart(b, from))).unwrap_or(from)
    };
    let first = furthest(messages[0]);
    let second = furthest(first);
    let (near, far) = messages.iter().partition(|message| apart(message, first) <= apart(message, second));
    [near, far]
}
