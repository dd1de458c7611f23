//! One species: how it wakes, listens to its neighbours, and sets out to look further.

use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN,
    campaign::Excursion,
    evolution::Evolution,
    geometry::{gap, gaussian, inside, latin_hypercube, quantile},
    job::Job,
    note::Lore,
    survey::Survey,
    terrain::Terrain,
    transport::{Guess, guesses},
};
use crate::trials::{FAILED, Point, Trial, Trials};

const REMEMBERED_GUESSES: usize = 8;

/// One turn of one species.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) species: Species,
    /// What to start if the species is idle. Without one, it reviews what its neighbours have found.
    pub(super) excursion: Option<Excursion>,
    /// Nearest first.
    pub(super) notes: Vec<Note>,
    /// No new step starts after this many evaluations.
    pub(super) length: u64,
}

impl Visit {
    pub(crate) fn run(&mut self, trials: &mut Trials) {
        let (species, notes) = (&mut self.species, std::mem::take(&mut self.notes));
        match self.excursion {
            _ if species.job.is_some() => None,
            _ if species.is_lost() => species.wake(None, &notes, trials),
            Some(excursion) => species.set_out(excursion, &notes, trials),
            None => species.review(&notes, trials),
        };
        species.keep_working(&notes, self.length, trials);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Species {
    /// Its observation, in grid steps.
    pub(super) place: Vec<f64>,
    pub(super) best: Option<Trial>,
    pub(super) lore: Lore,
    pub(super) job: Option<Job>,
    /// How much its best may still be short of the bottom of its basin.
    pub(super) slack: f64,
    /// If its descent did not end cleanly: how widely a search by ranks should look, at most.
    pub(super) rough: Option<f64>,
    /// Whether its best was much worse than its neighbours' when it last heard them.
    pub(super) lagging: bool,
    pub(super) findings: Findings,
    pub(super) retries: usize,
    pub(super) duels: usize,
    /// Guesses that it has already followed up.
    tried: Vec<Point>,
}

/// What the last excursion showed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub(super) gain: f64,
    /// It met a worse optimum behind a ridge.
    pub(super) rugged: bool,
}

impl Species {
    pub(super) fn new(place: Vec<f64>) -> Self {
        Self { place, ..Self::default() }
    }

    /// A whole search within one turn, which tries `hint` besides the neighbours' guesses.
    pub(crate) fn solve(place: Vec<f64>, hint: &Point, notes: &[Note], trials: &mut Trials) -> Self {
        let mut species = Self::new(place);
        species.wake(Some(hint), notes, trials);
        species.keep_working(notes, u64::MAX, trials);
        if !species.is_noisy() {
            species.review(notes, trials);
            species.keep_working(notes, u64::MAX, trials);
        }
        species
    }

    pub(crate) fn note(&self) -> Option<Note> {
        Some(Note { place: self.place.clone(), best: self.best.clone()?, lore: self.lore.clone() })
    }

    /// Whether what other species and the results will read of it has the right shape.
    pub(crate) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let plausible = |best: &Trial| {
            best.point.len() == dimensions
                && best.point == inside(best.point.clone())
                && best.loss.is_finite()
        };
        self.place.len() == axes && self.best.iter().all(plausible) && self.lore.is_sound(dimensions, axes)
    }

    /// Whether it has seen nothing but failures and one plateau.
    pub(super) fn is_lost(&self) -> bool {
        self.best.is_none() || self.lore.terrain.is_none()
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.lore.terrain.is_some_and(|terrain| terrain.noisy)
    }

    /// Whether its best is near enough to final for neighbours to start from.
    pub(super) fn is_settled(&self) -> bool {
        match &self.job {
            Some(Job::Average(survey)) => survey.steady,
            job => job.is_none(),
        }
    }

    fn keep_working(&mut self, notes: &[Note], length: u64, trials: &mut Trials) {
        while trials.tally.spent < length {
            let wanted = (length - trials.tally.spent).min(trials.left() as u64) as usize;
            if self.work(notes, wanted, trials).is_none() {
                break;
            }
        }
    }

    /// Whether `trial` beats the best by more than a longer descent would have.
    pub(super) fn is_better(&self, trial: &Trial) -> bool {
        let margin = self.lore.terrain.map_or(0.0, |terrain| (10.0 * self.slack).min(1e-4 * terrain.scale));
        self.best.as_ref().is_none_or(|best| trial.loss < best.loss - margin - 1e-12 * best.loss.abs())
    }

    /// Keeps `trial` if it is better at all.
    pub(super) fn offer(&mut self, trial: Option<Trial>) {
        let Some(trial) = trial.filter(|trial| self.best.as_ref().is_none_or(|best| trial.loss < best.loss))
        else {
            return;
        };
        if self.is_better(&trial) {
            self.findings.gain += self.best.as_ref().map_or(0.0, |best| best.loss - trial.loss);
        }
        self.best = Some(trial);
    }

    /// Starts from the best of the neighbours' guesses, and of scattered particles if those are doubtful.
    fn wake(&mut self, hint: Option<&Point>, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let dimensions = trials.dimensions();
        let guesses = guesses(&self.place, notes);
        let inherited = notes.iter().find_map(|note| note.lore.terrain);
        let mut points: Vec<Point> =
            hint.into_iter().chain(guesses.iter().map(|guess| &guess.point)).cloned().collect();
        let first_try = self.best.is_none() && self.retries == 0;
        self.retries += 1;
        // In one or two dimensions a few scattered particles are a real search, and cheap.
        let doubtful = dimensions <= 2 && guesses.iter().all(|guess| guess.miss > 3.0 * SAME_BASIN);
        if inherited.is_none() || doubtful || !first_try {
            points.extend((guesses.is_empty() && first_try).then(|| Point::repeat(dimensions, 0.5)));
            let scattered = match dimensions {
                _ if !first_try => 2 * dimensions + 10,
                1 | 2 => 5 * dimensions,
                _ => 4 + dimensions / 2,
            };
            let mut nearby =
                |guess: &Guess| inside(&guess.point + 0.1 * gaussian(dimensions, &mut trials.random));
            points.extend(guesses.iter().cycle().take(if first_try { 0 } else { 6 }).map(&mut nearby));
            points.extend(latin_hypercube(scattered, dimensions, &mut trials.random));
        }
        points.truncate(trials.left());
        let losses = trials.batch(&points)?;
        self.offer(Trial::best(&points, &losses));
        let start = self.best.clone()?;
        let terrain = inherited.or_else(|| Terrain::sense(&points, &losses, trials))?;
        self.lore.terrain = Some(terrain);
        self.borrow_lore(&guesses, notes);
        // Lone species all start from the middle unless it is poor. Where many responses are equally good,
        // they then choose alike, and the response function is smooth.
        if guesses.is_empty()
            && first_try
            && dimensions > 2
            && (terrain.noisy || losses[0] < start.loss + 3.0 * terrain.scale)
            && losses[0] < FAILED
        {
            self.best = Some(Trial { point: points[0].clone(), loss: losses[0] });
        }
        self.job = if terrain.suits_descent()
            && !notes.iter().any(|note| note.lore.evidence.is_some() && guesses[0].miss < 1e-3)
        {
            self.descend(0.1)
        } else {
            let mut survey = self.survey(notes)?;
            survey.remember(&points, &losses);
            Some(Job::Average(survey))
        };
        Some(())
    }

    /// Takes the slope of the guess, and the curvature of the neighbour, that are closest to its best.
    fn borrow_lore(&mut self, guesses: &[Guess], notes: &[Note]) {
        let Some(best) = &self.best else { return };
        let by_gap = |a: &Point, b: &Point| gap(a, &best.point).total_cmp(&gap(b, &best.point));
        let sloped = guesses.iter().filter(|guess| guess.slope.is_some());
        self.lore.slope =
            sloped.min_by(|a, b| by_gap(&a.point, &b.point)).and_then(|guess| guess.slope.clone());
        let lenders = notes.iter().filter(|note| note.lore.curvature.is_some()).take(4);
        if let Some(lender) = lenders.min_by(|a, b| by_gap(&a.best.point, &b.best.point)) {
            self.lore.curvature = self.lore.curvature.take().or_else(|| lender.lore.curvature.clone());
        }
    }

    /// Tries whatever the neighbours now point to that it has not tried: adopts it if better, or races it
    /// if it lies in another basin.
    fn review(&mut self, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let best = self.best.clone().filter(|_| !self.is_noisy())?;
        self.lagging = is_lagging(&best, notes, self.lore.terrain?.scale);
        let guesses = guesses(&self.place, notes);
        self.borrow_lore(&guesses, notes);
        let fresh =
            |point: &Point| self.tried.iter().chain([&best.point]).all(|old| gap(old, point) > SAME_BASIN);
        let points: Vec<Point> = guesses.into_iter().map(|guess| guess.point).filter(fresh).collect();
        let losses = trials.batch(&points)?;
        self.tried.extend(points.iter().cloned());
        self.tried.drain(..self.tried.len().saturating_sub(REMEMBERED_GUESSES));
        let leader = Trial::best(&points, &losses)?;
        if self.is_better(&leader) {
            self.offer(Some(leader));
            self.job = self.descend(0.1);
            return Some(());
        }
        // In its own basin the loss rises about as its curvature says, and is convex on the way back.
        let expected = |point: &Point| {
            let offset = point - &best.point;
            self.lore
                .curvature
                .as_deref()
                .map_or(offset.norm_squared(), |curvature| 0.5 * offset.dot(&(curvature * &offset)))
        };
        let rises = points.iter().zip(&losses).map(|(point, loss)| (loss - best.loss) / expected(point));
        let (index, rise) = rises.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let start = Trial { point: points[index].clone(), loss: losses[index] };
        if start.loss < FAILED
            && (rise < 0.6 || self.lore.curvature.is_none())
            && trials.one(&best.point.lerp(&start.point, 0.5))? > best.loss + 0.7 * (start.loss - best.loss)
        {
            self.job = Some(self.challenge(start));
        }
        Some(())
    }

    fn set_out(&mut self, excursion: Excursion, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let (dimensions, best) = (trials.dimensions(), self.best.clone()?);
        let middle = Point::repeat(dimensions, 0.5);
        self.findings = Findings::default();
        self.job = Some(match excursion {
            Excursion::Polish => {
                let points: Vec<Point> =
                    guesses(&self.place, notes).into_iter().map(|guess| guess.point).collect();
                let nearest = points.iter().map(|point| (point - &best.point).norm()).reduce(f64::min);
                self.offer(Trial::best(&points, &trials.batch(&points)?));
                let hinted = nearest
                    .filter(|_| self.rough <= Some(SAME_BASIN))
                    .map_or(1.0, |gap| 0.5 * gap / (dimensions as f64).sqrt());
                let spread = self.rough?.min(hinted).max(1e-6);
                self.rough = Some(spread);
                let cloud =
                    self.lore.cloud.iter().chain(notes.iter().flat_map(|note| &note.lore.cloud)).next();
                let start = self.best.clone()?.point;
                Job::Polish(
                    Evolution::new(start, cloud.map(|cloud| (**cloud).clone()), [spread, 0.1 * spread], 1),
                    best.loss,
                )
            }
            Excursion::Restart => {
                let mut points = latin_hypercube(
                    if dimensions <= 2 { 8 * dimensions } else { 4 },
                    dimensions,
                    &mut trials.random,
                );
                // The best of many would mostly lie in the basin that it already knows.
                points.retain(|point| gap(point, &best.point) > 0.15);
                self.challenge(Trial::best(&points, &trials.batch(&points)?)?)
            }
            Excursion::Sweep => Self::sweep(trials),
            Excursion::Trend => {
                let noise = self.lore.terrain?.scale;
                Job::Trend(Survey::new(
                    Trial { point: middle, loss: best.loss },
                    Survey::round(dimensions, 1.0),
                    noise,
                ))
            }
            Excursion::Evolve => {
                Job::Evolve(Evolution::new(best.point.lerp(&middle, 0.5), None, [0.25, 0.01], 3))
            }
        });
        Some(())
    }
}

fn is_lagging(best: &Trial, notes: &[Note], scale: f64) -> bool {
    let losses = || notes.iter().map(|note| note.best.loss);
    let spread = quantile(losses(), 0.25).zip(quantile(losses(), 0.75));
    spread.is_some_and(|(low, high)| best.loss > high + 1.5 * (high - low) + 1e-3 * scale)
}
