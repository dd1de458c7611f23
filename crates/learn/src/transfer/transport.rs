//! Carrying the neighbours' bests over to one's own observation.
//!
//! The results are guesses, to be evaluated and never trusted: across a jump, a neighbour is no guide.

use super::{
    Matrix, Note, SAME_BASIN,
    geometry::{gap, inside, is_finite},
    kriging::Layout,
};
use crate::trials::Point;

/// The error of a guess that rests on too few neighbours to judge it.
const BLIND_MISS: f64 = 0.1;

#[derive(Clone)]
pub(super) struct Guess {
    pub(super) point: Point,
    pub(super) slope: Option<Matrix>,
    /// The likely error in each coordinate.
    pub(super) miss: f64,
}

/// One guess if the `notes`, nearest first, agree. Otherwise several, from different groups of them.
pub(super) fn guesses(place: &[f64], notes: &[Note]) -> Vec<Guess> {
    let informed = notes.iter().any(|note| note.lore.terrain.is_some());
    let all: Vec<&Note> = notes.iter().filter(|note| note.lore.terrain.is_some() == informed).collect();
    let Some((consensus, mut surprises)) = carry(place, &all) else { return Vec::new() };
    let mut guesses = vec![consensus];
    if guesses[0].miss > 0.5 * SAME_BASIN {
        let mut regular = all.clone();
        while regular.len() > 3.max(all.len() * 2 / 3) {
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

/// Follows the nearest neighbour's slope, and corrects that line by kriging the others' departures from it.
fn carry(place: &[f64], notes: &[&Note]) -> Option<(Guess, Vec<f64>)> {
    let anchor = notes.first()?;
    let slope =
        anchor.lore.slope.clone().unwrap_or_else(|| Matrix::zeros(anchor.best.point.len(), place.len()));
    let start = &anchor.best.point - &slope * anchor.offset(place);
    let offsets: Vec<Point> = notes.iter().map(|note| note.offset(place)).collect();
    let departures = notes
        .iter()
        .zip(&offsets)
        .map(|(note, offset)| (&note.best.point - &start - &slope * offset).transpose());
    let departures = Matrix::from_rows(&departures.collect::<Vec<_>>());
    let kriged = Layout::new(offsets).interpolate(&departures)?;
    let miss = if notes.len() > place.len() + 1 { kriged.miss } else { BLIND_MISS };
    let slope = Some(slope + kriged.slope).filter(is_finite);
    Some((Guess { point: inside(start + kriged.value), slope, miss }, kriged.surprises))
}

/// The notes in two groups, round the two responses that lie furthest apart.
fn camps<'a>(notes: &[&'a Note]) -> [Vec<&'a Note>; 2] {
    let apart = |a: &Note, b: &Note| a.best.point.metric_distance(&b.best.point);
    let furthest =
        |from| notes.iter().copied().max_by(|a, b| apart(a, from).total_cmp(&apart(b, from))).unwrap_or(from);
    let first = furthest(notes[0]);
    let second = furthest(first);
    let (near, far) = notes.iter().partition(|note| apart(note, first) <= apart(note, second));
    [near, far]
}
