//! The true field, and its extremes over the places that agents may be.

mod bumps;
mod cells;
mod extremes;
mod shapes;

use std::sync::Arc;

use peakflock_core::{Grid, Region, Tick, Vec2};
use serde::Serialize;

use self::{
    bumps::ExtremesSearch,
    extremes::{Extremes, blank_map},
    shapes::Landscape,
};
pub use self::{cells::Cells, shapes::Shape};

/// Where the truth comes from.
#[derive(Clone, Serialize)]
pub enum Field {
    BuiltIn(Shape),
    #[serde(skip)]
    Cells(Arc<Cells>),
}

impl Field {
    pub fn changes(&self, pace: f64) -> bool {
        match self {
            Self::BuiltIn(shape) => pace > 0.0 && *shape != Shape::Peaks,
            Self::Cells(cells) => pace > 0.0 && cells.changes(),
        }
    }

    /// The maximum less the minimum: at the first tick of a built-in field, and over all times of a raster.
    pub fn range(&self, seed: u64, region: &Region) -> f64 {
        match self {
            Self::BuiltIn(_) => Truth::new(self, seed, region, 0.0, 1).extremes.range(),
            Self::Cells(cells) => cells.range(),
        }
    }
}

enum Surface {
    Bumps(Box<Landscape>, ExtremesSearch),
    /// A raster, the share of its time axis that one tick covers, and the present moment.
    Cells(Arc<Cells>, f64, cells::Moment),
}

/// The field at one tick.
pub(crate) struct Truth {
    surface: Surface,
    changes: bool,
    tick: Tick,
    pub(crate) extremes: Extremes,
}

impl Truth {
    /// The field at tick 0. At `pace` 1, a raster's time axis spans the `ticks` of the run.
    pub(crate) fn new(field: &Field, seed: u64, region: &Region, pace: f64, ticks: Tick) -> Self {
        let surface = match field {
            Field::BuiltIn(shape) => {
                let landscape = Landscape::new(*shape, seed, region.bounds, pace);
                let search = ExtremesSearch::new(region, landscape.bumps());
                Surface::Bumps(Box::new(landscape), search)
            }
            Field::Cells(cells) => {
                Surface::Cells(cells.clone(), pace / (ticks.max(2) - 1) as f64, cells.moment(0.0))
            }
        };
        let mut truth =
            Self { surface, changes: field.changes(pace), tick: 0, extremes: Extremes::default() };
        truth.find_extremes(region);
        truth
    }

    /// Moves on to a later `tick`.
    pub(crate) fn advance_to(&mut self, tick: Tick, region: &Region) {
        if tick <= self.tick || !self.changes {
            return;
        }
        match &mut self.surface {
            Surface::Bumps(landscape, _) => landscape.advance(self.tick, tick),
            Surface::Cells(cells, share, moment) => *moment = cells.moment(*share * tick as f64),
        }
        self.tick = tick;
        self.find_extremes(region);
    }

    fn find_extremes(&mut self, region: &Region) {
        self.extremes = match &mut self.surface {
            Surface::Bumps(landscape, search) => search.extremes(landscape.bumps(), region),
            Surface::Cells(cells, _, moment) => cells.extremes(*moment),
        };
    }

    /// The value that runs are scored against. NaN where a raster has no data.
    pub(crate) fn value(&self, point: Vec2) -> f64 {
        match &self.surface {
            Surface::Bumps(landscape, _) => bumps::sum(landscape.bumps(), point),
            Surface::Cells(cells, _, moment) => cells.value(*moment, point),
        }
    }

    /// The values over a grid, and NaN where agents may not be.
    pub(crate) fn map(&self, region: &Region, grid: &Grid) -> Vec<f64> {
        let mut values = blank_map(region, grid);
        match &self.surface {
            Surface::Bumps(landscape, _) => bumps::add_over(landscape.bumps(), grid, &mut values),
            Surface::Cells(..) => {
                values.iter_mut().zip(grid.points()).for_each(|(value, point)| *value += self.value(point));
            }
        }
        values
    }

    /// What a perfect sensor reads at each point in `tick`: the value, plus any residual that is white in time.
    pub(crate) fn sampler(&self, tick: Tick) -> impl Fn(Vec2) -> f64 {
        let waves = match &self.surface {
            Surface::Bumps(landscape, _) => landscape.residual(tick),
            Surface::Cells(..) => Vec::new(),
        };
        move |point| self.value(point) + waves.iter().map(|wave| wave.at(point)).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::{Layer, Raster, Zone, random::stream};
    use rand::RngExt;

    use super::*;

    fn region_with_obstacle() -> Region {
        let obstacles = vec![Zone::Circle { centre: Vec2::new(130.0, 45.0), radius: 30.0 }].into();
        Region { obstacles, ..Region::open([0.0, -20.0, 240.0, 100.0].into()) }
    }

    fn brute_force(truth: &Truth, region: &Region, points: impl Iterator<Item = Vec2>) -> (f64, f64) {
        let values = points.filter(|&point| region.is_free(point)).map(|point| truth.value(point));
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
    }

    #[test]
    fn extremes_of_built_in_fields_match_a_dense_search() {
        let region = region_with_obstacle();
        let shapes = [(Shape::DriftingPeaks, 30), (Shape::Plume, 10), (Shape::GaussianProcess, 4)];
        for (shape, seeds) in shapes {
            for seed in 0..seeds {
                let mut truth = Truth::new(&Field::BuiltIn(shape), seed, &region, 1.0, 300);
                truth.advance_to(7 * seed, &region);
                let (low, high) = brute_force(&truth, &region, Grid::about(region.bounds, 201).points());
                let Extremes { peak, lowest } = truth.extremes;
                let minimum = lowest.value;
                assert!(region.is_free(peak.position()));
                assert_eq!(peak.value, truth.value(peak.position()));
                assert!(peak.value >= high - 0.003 * (high - low), "{shape:?} {seed}: {peak:?} {high}");
                assert!((minimum - low).abs() <= 0.005 * (high - low), "{shape:?} {seed}: {minimum} {low}");
            }
        }
    }

    #[test]
    fn extremes_of_a_changing_raster_are_exact() {
        let mut random = stream(1, "raster", &[]);
        let mut layer = |time: f64| {
            let mut value =
                |_| if random.random_bool(0.02) { f64::NAN } else { time + random.random::<f64>() };
            Layer { time, values: (0..600).map(&mut value).collect() }
        };
        let mut region = region_with_obstacle();
        let layers = vec![layer(2.0), layer(2.5), layer(6.0)];
        let raster = Raster { bounds: region.bounds, counts: [30, 20], layers };
        region.gaps = raster.gaps();
        let field = Field::Cells(Arc::new(Cells::new(raster.clone(), &region).unwrap()));
        let mut truth = Truth::new(&field, 1, &region, 1.0, 81);
        for tick in 0..81 {
            truth.advance_to(tick, &region);
            let (low, high) = brute_force(&truth, &region, (0..600).map(|cell| raster.centre(cell)));
            assert!((truth.extremes.peak.value - high).abs() < 1e-9, "tick {tick}");
            assert!((truth.extremes.lowest.value - low).abs() < 1e-9, "tick {tick}");
            // Each layer is its time plus a number under 1, so the values show the moment.
            let time = 2.0 + tick as f64 / 20.0;
            assert!(time <= low && high <= time + 1.0, "tick {tick}");
        }
    }

    /// The sample moments of Eq. 10-13 against their closed forms.
    #[test]
    fn the_gaussian_process_has_the_covariances_of_its_model() {
        let region = Region::open([0.0, 0.0, 100.0, 100.0].into());
        let here = Vec2::new(50.0, 50.0);
        let near = Vec2::new(53.0, 50.0);
        let samples = 1500;
        let mut sums = [0.0; 4];
        for seed in 0..samples {
            let mut landscape = Landscape::new(Shape::GaussianProcess, seed, region.bounds, 200.0);
            let before = bumps::sum(landscape.bumps(), here);
            landscape.advance(0, 2);
            let waves = landscape.residual(2);
            let [a, b] = [here, near].map(|point| waves.iter().map(|wave| wave.at(point)).sum::<f64>());
            let products = [before * before, before * bumps::sum(landscape.bumps(), here), a * a, a * b];
            sums = std::array::from_fn(|index| sums[index] + products[index] / samples as f64);
        }
        let variance = 0.04 * std::f64::consts::FRAC_PI_2 * (11.25_f64 / 9.0).powi(2);
        let expected = [variance, variance * 0.999_f64.powi(400), 0.0004, 0.0004 * (-9.0_f64 / 16.0).exp()];
        for (found, expected) in sums.into_iter().zip(expected) {
            assert!((found / expected - 1.0).abs() < 0.15, "{found} for {expected}");
        }
    }
}
