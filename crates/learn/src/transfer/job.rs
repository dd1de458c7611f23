//! What a species is in the middle of, and what it turns to when that ends.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN, Species,
    contest::{CHALLENGER_STENCILS, duel},
    descent::{Descent, Ending},
    evolution::Evolution,
    excursion::FINEST_POLISH,
    geometry::{gap, latin_hypercube},
    survey::{Surroundings, Survey},
    terrain::is_smooth_minimum,
};
use crate::trials::{FAILED, Point, Trial, Trials};

const SWEEP_POINTS: usize = 24;

const TREND_STENCILS: usize = 12;
const MAX_STARTS: u32 = 8;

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
    /// Sets the first survey aside while the second tries another basin.
    Contest(Box<[Survey; 2]>),
}

/// What a step of a job leads to. A step that the turn cannot afford gives `None` instead.
enum Next {
    GoOn,
    Then(Option<Box<Job>>),
}

fn then(job: Option<Job>) -> Option<Next> {
    Some(Next::Then(job.map(Box::new)))
}

impl Species {
    /// Takes steps until it has spent `length` evaluations, or has nothing to do.
    pub(super) fn work(&mut self, notes: &[Note], length: u64, trials: &mut Trials) {
        while trials.tally.spent < length
            && let Some(mut job) = self.job.take()
        {
            let wanted = (length - trials.tally.spent) as usize;
            let next = match &mut job {
                Job::Descend(descent) => self.step_descent(descent, notes, trials),
                Job::Race(descent) => self.step_race(descent, trials),
                Job::Polish(evolution, before) => self.step_polish(evolution, *before, trials),
                Job::Evolve(evolution) => self.step_evolution(evolution, trials),
                Job::Sweep(axes) => self.step_sweep(axes, trials),
                Job::Trend(survey) => self.step_trend(survey, wanted, notes, trials),
                Job::Average(survey) => self.step_average(survey, wanted, notes, trials),
                Job::Contest(surveys) => self.step_contest(surveys, trials),
            };
            let afforded = next.is_some();
            self.job = if let Some(Next::Then(next)) = next { next.map(|next| *next) } else { Some(job) };
            if !afforded {
                break;
            }
        }
    }

    pub(super) fn descend(&self) -> Option<Job> {
        Some(Job::Descend(Descent::new(self.best.clone()?, self.lore.curvature.as_deref().cloned())))
    }

    pub(super) fn challenge(&self, start: Trial) -> Job {
        Job::Race(Descent::new(start, self.lore.curvature.as_deref().cloned()))
    }

    fn step_descent(&mut self, descent: &mut Descent, notes: &[Note], trials: &mut Trials) -> Option<Next> {
        let ending = descent.step(&self.lore.terrain?, None, trials)?;
        self.follow(descent);
        ending.map_or(Some(Next::GoOn), |ending| then(self.after_descent(ending, notes, trials)))
    }

    fn follow(&mut self, descent: &Descent) {
        self.offer(Some(descent.here.clone()));
        self.slack = descent.slack;
        if let Some(curvature) = &descent.lendable {
            self.lore.curvature = Some(Arc::new(curvature.clone()));
            self.lore.haul = if descent.steps == 1 { descent.slack } else { self.lore.haul };
        }
    }

    fn after_descent(&mut self, ending: Ending, notes: &[Note], trials: &mut Trials) -> Option<Job> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain.as_mut()?);
        let false_alarm = ending == Ending::Stalled
            && terrain.grain == 0.0
            && is_smooth_minimum(&best, trials) == Some(true);
        let ending = if false_alarm { Ending::Converged } else { ending };
        let doubtful = ending != Ending::Converged || terrain.is_stale(best.loss);
        let new_grain = doubtful && terrain.examine(&best, ending == Ending::Flat, trials) == Some(true);
        if terrain.noisy {
            return Some(Job::Average(self.survey(notes)?));
        }
        // On a line, a kink or an edge that stops a descent is the optimum.
        let arrived = ending == Ending::Converged || (best.point.len() == 1 && ending == Ending::Stalled);
        let clean = arrived && terrain.grain < 1e-7 * terrain.scale;
        self.rough = (!clean).then_some(if ending == Ending::Flat { 0.1 } else { SAME_BASIN });
        self.findings.blocked = matches!(ending, Ending::Blocked | Ending::Flat) || terrain.is_coarse();
        // A stall that cut short good progress may be the fault of the curvature alone.
        let cut_short = ending == Ending::Stalled && self.slack > 1e-5 * terrain.scale && self.starts < 3;
        self.lore.curvature.take_if(|_| cut_short);
        let overlooked = self.passed_over.take().filter(|trial| trial.loss < best.loss);
        let again = overlooked.is_some() || ((new_grain || cut_short) && self.starts < MAX_STARTS);
        self.offer(overlooked);
        self.starts += u32::from(again);
        self.descend().filter(|_| again)
    }

    fn step_race(&mut self, descent: &mut Descent, trials: &mut Trials) -> Option<Next> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain?);
        let ending = descent.step(&terrain, Some(&best), trials)?;
        let distinct = (descent.here.loss - best.loss).abs() > 1e-3 * terrain.scale;
        if self.is_better(&descent.here) {
            self.findings.rugged |= distinct;
            // What the racer learnt on its way across other basins would only mislead.
            self.offer(Some(descent.here.clone()));
            return then(self.descend());
        }
        if ending.is_some() && distinct && gap(&descent.here.point, &best.point) > SAME_BASIN {
            let between = trials.one(&best.point.lerp(&descent.here.point, 0.5));
            self.findings.rugged |= between.is_some_and(|loss| loss > descent.here.loss);
        }
        ending.map_or(Some(Next::GoOn), |_| then(None))
    }

    fn step_polish(&mut self, evolution: &mut Evolution, before: f64, trials: &mut Trials) -> Option<Next> {
        let (last, ended) = (self.best.as_ref()?.loss, evolution.step(trials)?);
        self.offer(evolution.leader.clone());
        let now = self.best.as_ref()?.loss;
        let gain = before - now;
        let hope = (evolution.relief * 0.7_f64.powi(evolution.generations)).max(0.8 * self.slack);
        self.slack = (last - now).max(hope / (1 + evolution.ties).pow(2) as f64);
        let fruitful = gain > 0.02 * evolution.relief;
        if !ended && (fruitful || evolution.generations < 20 + 2 * trials.dimensions() as i32) {
            return Some(Next::GoOn);
        }
        self.findings.gain = if fruitful { gain } else { 0.0 };
        self.lore.cloud = Some(Arc::new(evolution.cloud.clone()));
        let worth_more = evolution.ties < 2 && (fruitful || self.rough > Some(2.0 * evolution.spread));
        self.rough = Some(evolution.spread).filter(|&spread| worth_more && spread > FINEST_POLISH);
        then(None)
    }

    fn step_evolution(&mut self, evolution: &mut Evolution, trials: &mut Trials) -> Option<Next> {
        if evolution.step(trials)? {
            then(evolution.leader.take().map(|start| self.challenge(start)))
        } else {
            Some(Next::GoOn)
        }
    }

    fn step_sweep(&mut self, axes: &mut Vec<usize>, trials: &mut Trials) -> Option<Next> {
        let (best, &axis) = (&self.best.as_ref()?.point, axes.last()?);
        let along = |spot: Point| best.map_with_location(|row, _, x| if row == axis { spot[0] } else { x });
        let line: Vec<Point> =
            latin_hypercube(SWEEP_POINTS, 1, &mut trials.random).into_iter().map(along).collect();
        let found = Trial::best(&line, &trials.batch(&line)?);
        self.offer(found.filter(|found| self.is_better(found)));
        self.findings.rugged |= self.findings.gain > 1e-3 * self.lore.terrain?.scale && self.rough.is_none();
        axes.pop();
        if axes.is_empty() {
            then(self.descend().filter(|_| self.findings.gain > 0.0))
        } else {
            Some(Next::GoOn)
        }
    }

    fn step_trend(
        &mut self,
        survey: &mut Survey,
        wanted: usize,
        notes: &[Note],
        trials: &mut Trials,
    ) -> Option<Next> {
        let around = Surroundings { place: &self.place, notes, scale: self.lore.terrain?.scale };
        let enough = TREND_STENCILS << self.trends.min(3);
        if !survey.step(wanted, &around, trials)? && survey.stencils() < enough && survey.steps < 2 * enough {
            return Some(Next::GoOn);
        }
        let point = survey.answer().point.clone();
        let loss = trials.one(&point)?;
        self.trends += 1;
        self.lore.evidence = survey.evidence.clone().map(Arc::new);
        then((loss < FAILED).then(|| self.challenge(Trial { point, loss })))
    }

    fn step_contest(&mut self, [holder, challenger]: &mut [Survey; 2], trials: &mut Trials) -> Option<Next> {
        let around = Surroundings { place: &self.place, notes: &[], scale: self.lore.terrain?.scale };
        let distinct = !holder.covers(&challenger.centre.point);
        if distinct && challenger.steps < CHALLENGER_STENCILS {
            return challenger.step(0, &around, trials).map(|_| Next::GoOn);
        }
        let won = distinct && duel(&challenger.answer().point, true, holder, trials).is_some();
        then(Some(Job::Average(if won { challenger.clone() } else { holder.clone() })))
    }

    fn step_average(
        &mut self,
        survey: &mut Survey,
        wanted: usize,
        notes: &[Note],
        trials: &mut Trials,
    ) -> Option<Next> {
        if let Some(challenger) = self.challenger(survey, notes, trials) {
            return then(Some(Job::Contest(Box::new([survey.clone(), challenger]))));
        }
        if let Some(better) = self.better_outsider(survey, notes, trials) {
            *survey = survey.restarted_at(better);
        }
        let around = Surroundings { place: &self.place, notes, scale: self.lore.terrain?.scale };
        let ended = survey.step(wanted, &around, trials)?;
        self.best = Some(survey.answer().clone());
        self.lore.curvature = survey.curvature.clone().map(Arc::new);
        self.lore.evidence = survey.evidence.clone().map(Arc::new);
        self.lore.terrain.as_mut()?.grain = survey.noise.grain();
        if ended { then(None) } else { Some(Next::GoOn) }
    }
}
