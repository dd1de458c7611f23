//! What the species found, arranged for fitting a function and for judging it between them.

use peakflock_core::{quantile, random::stream};
use peakflock_response::{Example, KdTree};
use rand::{RngExt, seq::IndexedRandom};

use crate::{
    Placement, Problem,
    objective::Point,
    optimise::latin_hypercube,
    progress::Progress,
    transfer::{Finding, Message, expected_loss, heard},
    tuning::PROBES,
};

pub(super) struct Samples<'a> {
    pub(super) problem: &'a Problem,
    pub(super) findings: &'a [Finding],
    /// The way to the gentle side of lopsided peaks.
    pub(super) lean: Option<Point>,
    places: KdTree,
}

impl<'a> Samples<'a> {
    /// `None` if no species found a response.
    pub(super) fn new(problem: &'a Problem, findings: &'a [Finding], lean: Option<Point>) -> Option<Self> {
        findings.iter().any(|finding| finding.message.is_some()).then(|| Self {
            problem,
            findings,
            lean,
            places: KdTree::new(findings.iter().map(|finding| finding.place.clone()).collect()),
        })
    }

    fn answered(&self) -> impl Iterator<Item = (&'a Finding, &'a Message)> {
        self.findings.iter().filter_map(|finding| Some((finding, finding.message.as_ref()?)))
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.answered().any(|(_, message)| message.is_noisy())
    }

    pub(super) fn is_constrained(&self) -> bool {
        self.findings.iter().any(|finding| finding.inward.is_some())
    }

    /// Those that found a response, nearest first.
    fn near(&self, place: &[f64], count: usize) -> impl Iterator<Item = &'a Finding> {
        let nearest = self.places.nearest(place, count, |other| self.findings[other].message.is_some());
        nearest.into_iter().map(|other| &self.findings[other])
    }

    pub(super) fn messages_near(&self, place: &[f64]) -> Vec<Message> {
        self.near(place, heard(self.problem)).filter_map(|finding| finding.message.clone()).collect()
    }

    /// Whether the nearest species found any response.
    pub(super) fn is_answerable(&self, place: &[f64]) -> bool {
        self.findings[self.places.nearest(place, 1, |_| true)[0]].message.is_some()
    }

    /// The best loss that the species around a place suggest for it.
    pub(super) fn expected_loss(&self, place: &[f64]) -> f64 {
        expected_loss(place, &self.messages_near(place))
    }

    /// About what the species that were cut short had left to gain, on average over all. The least loss varies
    /// smoothly and their shortfalls do not, so it is how far their losses stray from their neighbours'.
    pub(super) fn unfinished(&self) -> f64 {
        let count = self.answered().count();
        let stride = count.div_ceil(PROBES[1]);
        let stray = |(finding, message): (&Finding, &Message)| {
            let others = self.messages_near(&finding.place).split_off(1);
            let counts = !finding.converged
                && message.model.profile.is_some_and(|profile| !profile.noisy)
                && !others.is_empty();
            if counts { (message.best.loss - expected_loss(&finding.place, &others)).abs() } else { 0.0 }
        };
        self.answered().step_by(stride).map(stray).sum::<f64>() / count.div_ceil(stride) as f64
    }

    /// The unit vector that leads away from the cliffs that nearby species met, if they met any.
    pub(super) fn inward(&self, place: &[f64]) -> Option<Point> {
        let near = self.near(place, 3 * place.len() + 4).filter_map(|finding| finding.inward.as_ref());
        near.filter_map(|inward| inward.try_normalize(0.0)).reduce(|sum, next| sum + next)?.try_normalize(0.0)
    }

    /// The best responses. One is doubted as far as its loss exceeds its neighbours' or, if the best award is
    /// taken to be `level` over all observations, the least of all.
    pub(super) fn examples(&self, level: bool) -> Vec<Example> {
        let least = self.answered().map(|(_, message)| message.best.loss).fold(f64::MAX, f64::min);
        let excess = |(finding, message): (&Finding, &Message)| {
            let near =
                self.near(&finding.place, finding.place.len() + 4).filter_map(|other| other.message.as_ref());
            message.best.loss
                - if level {
                    least
                } else {
                    near.map(|other| other.best.loss).fold(message.best.loss, f64::min)
                }
        };
        let excesses: Vec<f64> = self.answered().map(excess).collect();
        let good =
            quantile(excesses.iter().copied().filter(|&excess| excess > 0.0), if level { 0.25 } else { 0.5 });
        let example = |((finding, message), excess): ((&Finding, &Message), &f64)| Example {
            place: finding.place.clone(),
            response: message.best.point.as_slice().to_vec(),
            doubt: (excess / good.unwrap_or(1.0)).clamp(1.0, 1e8),
        };
        self.answered().zip(&excesses).map(example).collect()
    }

    /// Fresh places, spread over the bounds. A user's own points may fill little of their bounds, so then
    /// each place lies between two of them that are neighbours.
    pub(super) fn held_out_places(&self, count: usize, progress: &Progress) -> Vec<Vec<f64>> {
        let random = &mut stream(self.problem.seed, "held out", &[progress.number]);
        let axes = self.problem.observation.axes();
        if !matches!(self.problem.placement, Placement::Points(_)) {
            let spread = latin_hypercube(count, axes, random);
            return spread.iter().map(|place| self.problem.reachable(place.as_slice())).collect();
        }
        let between = |_| {
            let from = self.places.points().choose(random)?;
            let near = self.places.nearest(from, 2 * axes + 1, |other| self.places.points()[other] != *from);
            let to = near.choose(random).map_or(from, |&other| &self.places.points()[other]);
            let share: f64 = random.random();
            Some(from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect())
        };
        (0..count).filter_map(between).collect()
    }
}
