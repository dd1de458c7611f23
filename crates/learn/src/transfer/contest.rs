//! Changing basin under noise, where no single award can be believed.

use super::{
    Note, Species, geometry::latin_hypercube, survey::Survey, transport::guesses, waking::FEW_DIMENSIONS,
};
use crate::trials::{FAILED, Point, Trial, Trials};

/// How many stencils a challenger gets to find the bottom of its basin.
pub(super) const CHALLENGER_STENCILS: usize = 3;
const ROUNDS: u32 = 4;

impl Species {
    /// The neighbours' guesses that lie outside the surveyed region.
    fn outsiders(&self, survey: &Survey, notes: &[Note]) -> Vec<Point> {
        guesses(&self.place, notes)
            .into_iter()
            .map(|guess| guess.point)
            .filter(|point| !survey.covers(point))
            .collect()
    }

    /// One outsider in turn, if it clearly beats the centre as it stands.
    pub(super) fn better_outsider(
        &mut self,
        survey: &Survey,
        notes: &[Note],
        trials: &mut Trials,
    ) -> Option<Trial> {
        let outsiders = self.outsiders(survey, notes);
        self.memory.duels += 1;
        duel(outsiders.get(self.memory.duels % outsiders.len().max(1))?, false, survey, trials)
    }

    /// Now and then, a survey of another basin that might be deeper. Species that do worse than a
    /// neighbour look early, and the rest once their own basin is well known.
    pub(super) fn challenger(
        &mut self,
        survey: &Survey,
        notes: &[Note],
        trials: &mut Trials,
    ) -> Option<Survey> {
        let dimensions = trials.dimensions();
        let lagging = notes.iter().any(|note| note.best.loss < survey.centre.loss - survey.noise.grain());
        let due = (if lagging { 4 } else { 24 }) << self.memory.contests;
        let mut points = (survey.stencils() >= due).then(|| self.outsiders(survey, notes))?;
        if dimensions <= FEW_DIMENSIONS {
            points.extend(
                latin_hypercube(10, dimensions, &mut trials.random)
                    .into_iter()
                    .filter(|point| !survey.covers(point)),
            );
        }
        points.truncate(trials.left());
        self.memory.contests += 1;
        Some(survey.restarted_at(Trial::best(&points, &trials.batch(&points)?)?))
    }
}

/// Pits `rival` against the survey's centre, and gives it back if it wins. A mere guess must keep ahead
/// and win clearly, while one that has been `surveyed` gets every round and needs less.
pub(super) fn duel(rival: &Point, surveyed: bool, survey: &Survey, trials: &mut Trials) -> Option<Trial> {
    let pair = [rival.clone(), survey.centre.point.clone()];
    let (mut lead, mut loss) = (0.0, 0.0);
    for round in 1..=ROUNDS {
        let losses = trials.batch(&pair).filter(|losses| !losses.contains(&FAILED))?;
        (lead, loss) = (lead + losses[1] - losses[0], loss + losses[0]);
        let deviations = lead / (survey.noise.grain() * (2.0 * f64::from(round)).sqrt());
        if deviations < if surveyed { -1.5 } else { 0.3 } {
            return None;
        } else if (deviations > 2.2 && round > 1) || (surveyed && deviations > 0.8 && round == ROUNDS) {
            return Some(Trial { point: rival.clone(), loss: loss / f64::from(round) });
        }
    }
    None
}
