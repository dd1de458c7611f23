//! The ways in which a species that has come to rest can look for something better.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN, Species,
    evolution::Evolution,
    geometry::{gap, latin_hypercube},
    job::Job,
    survey::Survey,
    transport::{Guess, guesses},
    waking::FEW_DIMENSIONS,
};
use crate::trials::{FAILED, Point, Trial, Trials};

/// A response that is sure to this spread is polished no further.
pub(super) const FINEST_POLISH: f64 = 2e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Excursion {
    /// A descent from a random point.
    Restart,
    /// Jumps in one coordinate at a time.
    Sweep,
    /// A descent from the bottom of the broad trend.
    Trend,
    /// A large population that starts wide.
    Evolve,
    /// A sweep along two axes only.
    Glance,
    /// A search by ranks close to the best.
    Polish,
}

/// What an excursion showed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub(super) gain: f64,
    /// It met another optimum, clearly better or worse.
    pub(super) rugged: bool,
    /// Its descent met a cliff or steps, where derivatives are of no use at all.
    pub(super) blocked: bool,
}

impl Species {
    pub(super) fn set_out(
        &mut self,
        excursion: Excursion,
        notes: &[Note],
        trials: &mut Trials,
    ) -> Option<()> {
        let (dimensions, best) = (trials.dimensions(), self.best.clone()?);
        self.job = Some(match excursion {
            Excursion::Restart => self.challenge(far_start(&best, trials)?),
            Excursion::Sweep | Excursion::Glance => {
                let mut axes: Vec<usize> = (0..dimensions).collect();
                axes.shuffle(&mut trials.random);
                axes.truncate(if excursion == Excursion::Glance { 2 } else { dimensions });
                Job::Sweep(axes)
            }
            Excursion::Trend => Job::Trend(Survey::of_trend(dimensions, self.lore.terrain?.scale)),
            Excursion::Evolve => {
                Job::Evolve(Evolution::new(best.point.map(|x| x.midpoint(0.5)), None, [0.25, 0.01], 3))
            }
            Excursion::Polish => Job::Polish(self.polish(&best.point, notes, trials)?, best.loss),
        });
        Some(())
    }

    /// One stage of polishing narrows the search tenfold. On a ridge or a cliff's edge the best can be far
    /// from the optimum and still beat a guess that is near it, so every other stage starts from a sure guess.
    fn polish(&mut self, best: &Point, notes: &[Note], trials: &mut Trials) -> Option<Evolution> {
        let (widest, guesses) = (self.rough.take().unwrap_or(SAME_BASIN), guesses(&self.place, notes));
        self.try_all(guesses.iter().map(|guess| guess.point.clone()).collect(), trials)?;
        self.memory.polishes += 1;
        let distance = |guess: &Guess| guess.point.metric_distance(best) / (best.len() as f64).sqrt();
        let nearest = guesses.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let (start, spread) = match nearest {
            Some(guess) if guess.miss < distance(guess) && self.memory.polishes % 2 == 1 => {
                (guess.point.clone(), guess.miss.max(0.1 * distance(guess)))
            }
            Some(guess) if widest <= SAME_BASIN => (self.best.clone()?.point, 0.5 * distance(guess)),
            _ => (self.best.clone()?.point, widest),
        };
        // Among coarse steps, or when it lags, a narrow search would see only the step that it stands on.
        let narrowest =
            if self.lore.terrain?.is_coarse() || self.memory.lagging { 2.0 * SAME_BASIN } else { 0.0 };
        self.rough = Some(spread.min(widest).max(narrowest)).filter(|&spread| spread > FINEST_POLISH);
        let cloud = self.lore.cloud.iter().chain(notes.iter().flat_map(|note| &note.lore.cloud)).next();
        Some(Evolution::new(start, cloud.map(|cloud| (**cloud).clone()), [self.rough?, 0.1 * self.rough?], 1))
    }
}

/// The best of a few random points, leaving out those that would only lead back to `best`.
fn far_start(best: &Trial, trials: &mut Trials) -> Option<Trial> {
    let dimensions = trials.dimensions();
    let count = if dimensions <= FEW_DIMENSIONS { 8 * dimensions } else { 4 };
    let points = latin_hypercube(count, dimensions, &mut trials.random);
    let mut losses = trials.batch(&points)?;
    for (point, loss) in points.iter().zip(&mut losses) {
        if gap(point, &best.point) < 0.15 && *loss >= best.loss {
            *loss = FAILED;
        }
    }
    Trial::best(&points, &losses)
}
