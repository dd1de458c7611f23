//! What a species is in the middle of, and what it turns to when that ends.

use std::sync::Arc;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN, Species,
    descent::{Descent, Ending},
    evolution::Evolution,
    geometry::{gap, latin_hypercube},
    survey::{Surroundings, Survey},
    terrain::Terrain,
    transport::guesses,
};
use crate::trials::{FAILED, Point, Trial, Trials};

pub(super) const SWEEP_POINTS: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Job {
    /// Improves the best.
    Descend(Descent),
    /// Descends from elsewhere, until it beats the best or cannot.
    Race(Descent),
    /// Improves the best by ranks, from the loss that it had before.
    Polish(Evolution, f64),
    /// Searches the whole cube by ranks.
    Evolve(Evolution),
    /// Looks along each of these axes in turn, through the best.
    Sweep(Vec<usize>),
    /// Finds the bottom of the broad bowl that many small ones lie in.
    Trend(Survey),
    /// Keeps the best where the noise averages out.
    Average(Survey),
}

impl Species {
    /// Takes one step of the job. `None` if the turn cannot afford it.
    pub(super) fn work(&mut self, notes: &[Note], wanted: usize, trials: &mut Trials) -> Option<()> {
        let (mut job, terrain, best) = (self.job.take()?, self.lore.terrain?, self.best.clone()?);
        let next = self.advance(&mut job, terrain, best, (notes, wanted), trials);
        match next {
            Some(Next::Start(next)) => self.job = Some(*next),
            Some(Next::Rest) => {}
            Some(Next::GoOn) => self.job = Some(job),
            None => {
                self.job = Some(job);
                return None;
            }
        }
        Some(())
    }

    fn advance(
        &mut self,
        job: &mut Job,
        terrain: Terrain,
        best: Trial,
        (notes, wanted): (&[Note], usize),
        trials: &mut Trials,
    ) -> Option<Next> {
        let dimensions = trials.dimensions();
        Some(match job {
            Job::Descend(descent) => {
                let ending = descent.step(&terrain, None, trials)?;
                self.follow(descent);
                ending.map_or(Next::GoOn, |ending| self.after_descent(ending, notes, trials).into())
            }
            Job::Race(descent) => {
                let ending = descent.step(&terrain, Some(&best), trials)?;
                if self.is_better(&descent.here) {
                    self.follow(descent);
                    return Some(Some(Job::Descend(descent.clone())).into());
                }
                if ending.is_some() && gap(&descent.here.point, &best.point) > SAME_BASIN {
                    let between = trials.one(&best.point.lerp(&descent.here.point, 0.5));
                    let worse = descent.here.loss > best.loss + 1e-3 * terrain.scale;
                    self.findings.rugged |= worse && between.is_some_and(|loss| loss > descent.here.loss);
                }
                ending.map_or(Next::GoOn, |_| Next::Rest)
            }
            Job::Polish(evolution, before) => {
                let ended = evolution.step(trials)?;
                self.offer(evolution.leader.clone());
                if !ended {
                    return Some(Next::GoOn);
                }
                let gain = *before - self.best.as_ref()?.loss;
                self.findings.gain = if gain > 0.02 * evolution.relief { gain } else { 0.0 };
                self.lore.cloud = Some(Arc::new(evolution.cloud.clone()));
                self.rough = (evolution.spread < self.rough? * 0.5 || gain > 0.0)
                    .then_some(evolution.spread)
                    .filter(|&spread| spread > 2e-6);
                Next::Rest
            }
            Job::Evolve(evolution) => match evolution.step(trials)? {
                true => evolution.leader.take().map(|start| self.challenge(start)).into(),
                false => Next::GoOn,
            },
            Job::Sweep(axes) => {
                let along = |spot: Point| {
                    let mut point = best.point.clone();
                    point[axes[0]] = spot[0];
                    point
                };
                let line: Vec<Point> =
                    latin_hypercube(SWEEP_POINTS, 1, &mut trials.random).into_iter().map(along).collect();
                let found = Trial::best(&line, &trials.batch(&line)?);
                self.offer(found.filter(|found| self.is_better(found)));
                axes.remove(0);
                match axes.is_empty() {
                    true => (self.findings.gain > 0.0).then(|| self.descend(0.02)).flatten().into(),
                    false => Next::GoOn,
                }
            }
            Job::Trend(survey) => {
                let around = Surroundings { place: &self.place, notes: &[], scale: f64::MAX.sqrt().sqrt() };
                if !survey.step(wanted, &around, trials)? && survey.trials() < 30 * (2 * dimensions + 1) {
                    return Some(Next::GoOn);
                }
                let point = survey.answer().point.clone();
                let loss = trials.one(&point)?;
                (loss < FAILED).then(|| self.challenge(Trial { point, loss })).into()
            }
            Job::Average(survey) => {
                if let Some(better) = self.duel(survey, notes, trials) {
                    *survey = survey.restarted_at(better);
                }
                let around = Surroundings { place: &self.place, notes, scale: terrain.scale };
                let ended = survey.step(wanted, &around, trials)?;
                self.best = Some(survey.answer().clone());
                self.lore.curvature = survey.curvature.clone().map(Arc::new);
                self.lore.evidence = survey.evidence.clone().map(Arc::new);
                self.lore.terrain.as_mut()?.grain = survey.noise;
                if ended { Next::Rest } else { Next::GoOn }
            }
        })
    }

    fn follow(&mut self, descent: &Descent) {
        if self.is_better(&descent.here) {
            self.findings.gain += self.best.as_ref().map_or(0.0, |best| best.loss - descent.here.loss);
        }
        self.best = Some(descent.here.clone());
        self.slack = descent.slack;
        if let Some(curvature) = &descent.lendable {
            self.lore.curvature = Some(Arc::new(curvature.clone()));
        }
    }

    fn after_descent(&mut self, ending: Ending, notes: &[Note], trials: &mut Trials) -> Option<Job> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain.as_mut()?);
        let doubtful = ending != Ending::Converged || terrain.is_stale(best.loss);
        let retry = doubtful && terrain.examine(&best, ending == Ending::Flat, trials) == Some(true);
        if terrain.noisy {
            return Some(Job::Average(self.survey(notes)?));
        }
        let coarse = terrain.grain > 1e-7 * terrain.scale;
        self.rough = (ending != Ending::Converged || coarse).then_some(if ending == Ending::Flat {
            0.1
        } else {
            SAME_BASIN
        });
        self.retries += usize::from(retry);
        if retry && self.retries < 6 { self.descend(0.1) } else { None }
    }

    pub(super) fn descend(&self, radius: f64) -> Option<Job> {
        Some(Job::Descend(Descent::new(self.best.clone()?, self.lore.curvature.as_deref().cloned(), radius)))
    }

    pub(super) fn challenge(&self, start: Trial) -> Job {
        Job::Race(Descent::new(start, self.lore.curvature.as_deref().cloned(), 0.1))
    }

    pub(super) fn sweep(trials: &mut Trials) -> Job {
        let mut axes: Vec<usize> = (0..trials.dimensions()).collect();
        axes.shuffle(&mut trials.random);
        Job::Sweep(axes)
    }

    /// A survey round the best: shaped like a neighbour's, else by the curvature, else round.
    pub(super) fn survey(&self, notes: &[Note]) -> Option<Survey> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain?);
        let dimensions = best.point.len();
        let lent = notes.iter().find_map(|note| Some(note.lore.evidence.as_ref()?.axes.clone()));
        let fitted = || {
            let shape = super::geometry::eigen(self.lore.curvature.as_deref()?.clone())?;
            let radii = shape
                .eigenvalues
                .map(|bend| (16.0 * terrain.grain / bend.max(1e-300)).sqrt().clamp(1e-7, 0.3));
            Some(shape.eigenvectors * super::Matrix::from_diagonal(&radii))
        };
        let round = || Survey::round(dimensions, if dimensions > 2 { 0.8 } else { 0.4 });
        Some(Survey::new(best, lent.or_else(fitted).unwrap_or_else(round), terrain.grain.max(1e-30)))
    }

    /// Under noise, tries one response from outside the surveyed region against its centre, and again if it wins.
    fn duel(&mut self, survey: &Survey, notes: &[Note], trials: &mut Trials) -> Option<Trial> {
        self.duels += 1;
        let mut rivals: Vec<Point> =
            guesses(&self.place, notes).into_iter().map(|guess| guess.point).collect();
        rivals.retain(|rival| !survey.covers(rival));
        if self.duels.is_multiple_of(3) && trials.dimensions() <= 2 {
            rivals = latin_hypercube(1, trials.dimensions(), &mut trials.random);
            rivals.retain(|rival| !survey.covers(rival));
        }
        let pair = [rivals.get(self.duels % rivals.len().max(1))?.clone(), survey.centre.point.clone()];
        let (mut lead, mut loss) = (0.0, 0.0);
        for round in 1..=4 {
            let losses = trials.batch(&pair).filter(|losses| !losses.contains(&FAILED))?;
            (lead, loss) = (lead + losses[1] - losses[0], loss + losses[0]);
            let deviations = lead / (survey.noise * (2.0 * f64::from(round)).sqrt());
            if deviations < 0.5 {
                return None;
            } else if deviations > 2.5 && round > 1 {
                return Some(Trial { point: pair[0].clone(), loss: loss / f64::from(round) });
            }
        }
        None
    }
}

enum Next {
    GoOn,
    Rest,
    Start(Box<Job>),
}

impl From<Option<Job>> for Next {
    fn from(job: Option<Job>) -> Self {
        job.map_or(Self::Rest, |job| Self::Start(Box::new(job)))
    }
}
