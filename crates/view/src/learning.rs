//! The report of a learnt response function.

use peakflock_core::{Bounds, Grid, Region, Vec2};

use crate::{
    Backdrop, Facts, Page,
    figure::{self, Curve, Figure, MapFigure, Palette, along_curve, spread},
    image::Image,
};

const MOST_RESPONSES_SHOWN: usize = 8;
const MOST_SAMPLES: usize = 2500;
const SURFACE_SIDE: usize = 48;
const CURVE_STEPS: u32 = 120;

/// The best response that one species found.
pub struct Sample {
    pub observation: Vec<f64>,
    pub response: Vec<f64>,
    pub award: f64,
}

pub struct Learning<'a> {
    /// Evaluations so far, and the mean over species of the best award.
    pub convergence: &'a [[f64; 2]],
    pub observation_bounds: &'a [[f64; 2]],
    pub observation_names: &'a [String],
    pub response_names: &'a [String],
    pub samples: &'a [Sample],
    /// The learnt function, from an observation to a response.
    pub respond: &'a dyn Fn(&[f64]) -> Vec<f64>,
    /// Each worker's name, and how many evaluations it did.
    pub workers: &'a [(String, u64)],
}

/// Convergence, the workers' load, and the learnt response over the first two observations that vary.
pub fn learn_report(title: &str, facts: Facts, learning: &Learning) -> Page {
    let points = along_curve(learning.convergence.len()).map(|index| learning.convergence[index]).collect();
    let mut figures = vec![
        Figure::Lines {
            title: "Convergence".to_owned(),
            labels: ["evaluations".to_owned(), "mean best award".to_owned()],
            curves: vec![Curve { points, ..Curve::default() }],
        },
        Figure::Bars { title: "Evaluations by worker".to_owned(), rows: learning.workers.to_vec() },
    ];
    let bounds = learning.observation_bounds;
    let varying: Vec<_> = (0..bounds.len()).filter(|&axis| bounds[axis][0] < bounds[axis][1]).collect();
    match varying[..] {
        [] => {}
        [axis] => figures.extend(learning.curves(axis)),
        [x, y, ref rest @ ..] => figures.extend(learning.surfaces([x, y], !rest.is_empty())),
    }
    figure::page(title, &facts, figures)
}

impl Learning<'_> {
    fn responses_shown(&self) -> std::ops::Range<usize> {
        0..self.samples.first().map_or(0, |sample| sample.response.len()).min(MOST_RESPONSES_SHOWN)
    }

    fn samples_shown(&self) -> impl Iterator<Item = &Sample> {
        spread(self.samples.len(), MOST_SAMPLES).map(|index| &self.samples[index])
    }

    /// The response with these observations set, and the others in the middle of their bounds.
    fn respond_at(&self, set: &[(usize, f64)]) -> Vec<f64> {
        let mut observation: Vec<_> =
            self.observation_bounds.iter().map(|[low, high]| low.midpoint(*high)).collect();
        for &(axis, value) in set {
            observation[axis] = value;
        }
        (self.respond)(&observation)
    }

    fn curves(&self, axis: usize) -> Vec<Figure> {
        let [low, high] = self.observation_bounds[axis];
        let xs = (0..=CURVE_STEPS).map(|step| low + (high - low) * f64::from(step) / f64::from(CURVE_STEPS));
        let learnt: Vec<_> = xs.map(|x| (x, self.respond_at(&[(axis, x)]))).collect();
        let figure = |output: usize| {
            let line = learnt.iter().map(|(x, response)| [*x, response[output]]).collect();
            let dots = self.samples_shown().map(|sample| [sample.observation[axis], sample.response[output]]);
            Figure::Lines {
                title: format!("Learnt response {}", self.response_names[output]),
                labels: [self.observation_names[axis].clone(), self.response_names[output].clone()],
                curves: vec![
                    Curve { name: "learnt".to_owned(), points: line, ..Curve::default() },
                    Curve {
                        name: "samples".to_owned(),
                        points: dots.collect(),
                        dots: true,
                        ..Curve::default()
                    },
                ],
            }
        };
        self.responses_shown().map(figure).collect()
    }

    /// A `slice` through more than two observations shows no samples, since they lie off it.
    fn surfaces(&self, axes: [usize; 2], slice: bool) -> Vec<Figure> {
        let [[xmin, xmax], [ymin, ymax]] = axes.map(|axis| self.observation_bounds[axis]);
        let grid = Grid { bounds: Bounds::from([xmin, ymin, xmax, ymax]), counts: [SURFACE_SIDE; 2] };
        let learnt: Vec<_> =
            grid.points().map(|point| self.respond_at(&[(axes[0], point.x), (axes[1], point.y)])).collect();
        let note = if slice { "other observations at mid-range" } else { "with the samples" };
        let figure = |output: usize| {
            let name = &self.response_names[output];
            let setting = Backdrop::new("", name, &Region::open(grid.bounds));
            let dot = |sample: &Sample| {
                let position = Vec2::from(axes.map(|axis| sample.observation[axis]));
                (setting.spot(position), Some(sample.response[output] as f32))
            };
            Figure::from(MapFigure {
                title: format!("Learnt response {name}, {note}"),
                labels: Some(axes.map(|axis| self.observation_names[axis].clone())),
                palette: Palette::Value,
                image: Image::new(
                    grid.counts,
                    &learnt.iter().map(|response| response[output]).collect::<Vec<_>>(),
                    None,
                ),
                samples: self.samples_shown().filter(|_| !slice).map(dot).collect(),
                peak: None,
                caption: None,
                setting,
            })
        };
        self.responses_shown().map(figure).collect()
    }
}
