//! A species' first turn: where it starts, and with which kind of search.

use rand::RngExt;

use super::{
    Matrix, Note, Species,
    geometry::{eigen, gaussian, inside, latin_hypercube, quantile},
    job::Job,
    survey::Survey,
    terrain::Terrain,
    transport::{Guess, guesses},
};
use crate::trials::{Point, Trial, Trials};

/// In so few dimensions, a handful of scattered particles is a real search.
pub(super) const FEW_DIMENSIONS: usize = 2;

impl Species {
    /// Starts from the best of the neighbours' guesses, or of scattered particles if those fall short.
    pub(super) fn wake(&mut self, hint: Option<&Point>, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let (dimensions, guesses) = (trials.dimensions(), guesses(&self.place, notes));
        let alone = self.starts == 0 && guesses.is_empty() && hint.is_none();
        self.starts += 1;
        let suggested = hint.into_iter().chain(guesses.iter().map(|guess| &guess.point));
        let (mut points, mut losses) = self.try_all(suggested.cloned().collect(), trials)?;
        // A neighbour may have missed a grain, but will hardly have made one up.
        let inherited = notes
            .iter()
            .filter_map(|note| note.lore.terrain)
            .take(8)
            .min_by_key(|terrain| terrain.grain == 0.0);
        let usual = quantile(notes.iter().map(|note| note.best.loss), 0.5);
        let enough =
            inherited.zip(usual).map(|(terrain, usual)| usual + (0.3 * terrain.scale).max(terrain.grain));
        if self
            .best
            .as_ref()
            .zip(enough)
            .is_none_or(|(best, enough)| dimensions <= FEW_DIMENSIONS && best.loss > enough)
        {
            (points, losses) = self.try_all(scatter(alone, &guesses, trials), trials)?;
        }
        let best = self.best.as_ref()?.loss;
        let terrain = inherited.or_else(|| Terrain::sense(&points, &losses, trials))?;
        self.lore.terrain = Some(terrain);
        self.lore.haul =
            quantile(notes.iter().take(5).map(|note| note.lore.haul), 0.75).unwrap_or(terrain.scale);
        if terrain.noisy && dimensions <= FEW_DIMENSIONS && points.len() > guesses.len() + 1 {
            self.best = run_off(&points, &losses, trials).or(self.best.take());
        }
        self.borrow_lore(&guesses, notes);
        // Lone species all start from the middle unless it is poor. Where many responses are equally good,
        // they then choose alike, and the response function is smooth.
        if alone && dimensions > FEW_DIMENSIONS && losses[0] < best + 3.0 * (terrain.scale + terrain.grain) {
            self.passed_over = self.best.replace(Trial { point: points[0].clone(), loss: losses[0] });
        }
        let well_placed = guesses.first().is_some_and(|guess| guess.miss < 1e-3);
        self.job = if terrain.suits_descent() && !(terrain.noisy && well_placed) {
            self.descend()
        } else {
            let mut survey = self.survey(notes)?;
            survey.remember(&points, &losses);
            Some(Job::Average(survey))
        };
        Some(())
    }

    /// Evaluates as many of the points as the turn can afford, and keeps the best.
    pub(super) fn try_all(
        &mut self,
        mut points: Vec<Point>,
        trials: &mut Trials,
    ) -> Option<(Vec<Point>, Vec<f64>)> {
        points.truncate(trials.left());
        let losses = trials.batch(&points)?;
        self.offer(Trial::best(&points, &losses));
        Some((points, losses))
    }

    /// A survey round the best: shaped like a neighbour's, else by the curvature, else round.
    pub(super) fn survey(&self, notes: &[Note]) -> Option<Survey> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain?);
        let dimensions = best.point.len();
        let lent = notes.iter().find_map(|note| Some(note.lore.evidence.as_ref()?.axes.clone()));
        let fitted = || {
            let shape = eigen(self.lore.curvature.as_deref().filter(|_| terrain.suits_descent())?.clone())?;
            let radius = |bend: f64| (16.0 * terrain.grain / bend.max(1e-300)).sqrt().clamp(1e-7, 0.3);
            Some(shape.eigenvectors * Matrix::from_diagonal(&shape.eigenvalues.map(radius)))
        };
        let round = || Survey::round(dimensions, if dimensions > FEW_DIMENSIONS { 0.8 } else { 0.25 });
        Some(Survey::new(best, lent.or_else(fitted).unwrap_or_else(round), terrain.grain))
    }
}

/// The best of the three leading points, over two more rounds.
fn run_off(points: &[Point], losses: &[f64], trials: &mut Trials) -> Option<Trial> {
    let third = quantile(losses.iter().copied(), 2.0 / (losses.len() - 1) as f64)?;
    let leading = points.iter().zip(losses).filter(|trial| *trial.1 <= third).take(3);
    let (points, first): (Vec<Point>, Vec<f64>) = leading.map(|(point, loss)| (point.clone(), loss)).unzip();
    let rounds = [first, trials.batch(&points)?, trials.batch(&points)?];
    let mean = |index: usize| rounds.iter().map(|losses| losses[index]).sum::<f64>() / 3.0;
    Trial::best(&points, &(0..points.len()).map(mean).collect::<Vec<f64>>()).filter(|best| best.loss < 1e200)
}

/// Particles all over the cube, with some near the guesses. A species that is `alone` tries the middle first.
fn scatter(alone: bool, guesses: &[Guess], trials: &mut Trials) -> Vec<Point> {
    let (dimensions, random) = (trials.dimensions(), &mut trials.random);
    let mut points: Vec<Point> = alone.then(|| Point::repeat(dimensions, 0.5)).into_iter().collect();
    if dimensions == 1 {
        let shift = if alone { 0.0 } else { random.random::<f64>() - 0.5 };
        let places = (0..=8).filter(|&place| !(alone && place == 4));
        points.extend(places.map(|place| inside(Point::repeat(1, (f64::from(place) + shift) / 8.0))));
        return points;
    }
    let nearby = guesses.iter().cycle().take(4);
    points.extend(nearby.map(|guess| inside(&guess.point + 0.1 * gaussian(dimensions, random))));
    let count = if alone && dimensions > FEW_DIMENSIONS { 4 + dimensions / 2 } else { 10 + dimensions };
    points.extend(latin_hypercube(count, dimensions, random));
    points
}
