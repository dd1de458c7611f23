//! Awards with known optima, for the tests and the benchmark: the built-in ones, and the kinds of trouble
//! that real awards have.

use std::{
    cell::LazyCell,
    f64::consts::{E, PI, TAU},
};

use peakflock_core::random::stream;
use peakflock_learn::{Award, AwardError, Benchmark, Interval, Lattice, Problem, Sample, Search};
use rand::RngExt;
use rand_distr::StandardNormal;

type Loss = Box<dyn Fn(&[f64], &[f64]) -> f64>;
/// From the true loss, the response, a normal draw of its own and one for the whole call: the loss as reported.
type Blur = fn(f64, &[f64], f64, f64) -> f64;

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) problem: Problem,
    /// The mean error at which it counts as solved.
    threshold: f64,
    loss: Loss,
    blur: Blur,
    /// What is measured, if it is not the loss.
    error: Option<Loss>,
}

impl Case {
    fn new(
        name: &'static str,
        responses: usize,
        threshold: f64,
        loss: impl Fn(&[f64], &[f64]) -> f64 + 'static,
    ) -> Self {
        let observation = Lattice { bounds: vec![Interval::UNIT; 2], samples: vec![10, 10] };
        let problem = Problem::new(observation, vec![Interval::UNIT; responses]);
        Self { name, problem, threshold, loss: Box::new(loss), blur: |loss, _, _, _| loss, error: None }
    }

    /// A loss of the rotated distance from a moving optimum.
    fn rotated(name: &'static str, responses: usize, threshold: f64, loss: fn(&[f64]) -> f64) -> Self {
        let size = responses as f64;
        let entry = |index: usize| {
            (2.0 / size).sqrt()
                * (PI / size * ((index / responses) as f64 + 0.5) * ((index % responses) as f64 + 0.5)).cos()
        };
        let rotation: Vec<f64> = (0..responses * responses).map(entry).collect();
        Self::new(name, responses, threshold, move |o, x| {
            let z = centred(o, x);
            loss(
                &rotation
                    .chunks(responses)
                    .map(|row| row.iter().zip(&z).map(|(q, z)| q * z).sum())
                    .collect::<Vec<f64>>(),
            )
        })
    }

    fn builtin(name: &'static str, benchmark: Benchmark, threshold: f64) -> Self {
        let loss = move |o: &[f64], x: &[f64]| {
            let mut award = [0.0];
            benchmark.score(o, x, &mut award);
            -award[0]
        };
        let error: Option<Loss> = match benchmark {
            Benchmark::A1 | Benchmark::A2 => {
                Some(Box::new(move |o, x| (x[0] - benchmark.desired(o).unwrap()).powi(2)))
            }
            Benchmark::Arm => {
                let grid = benchmark.problem().observation;
                let reach = move |point| shortest_reach(&grid.observation(&grid.fractions(point)));
                let least = LazyCell::new(move || (0..100).map(reach).collect::<Vec<f64>>());
                Some(Box::new(move |o, x| {
                    loss(o, x) - least[10 * (10.0 * o[0]) as usize + (10.0 * o[1]) as usize]
                }))
            }
            _ => None,
        };
        Self { problem: benchmark.problem(), error, ..Self::new(name, 1, threshold, loss) }
    }

    fn blurred(self, blur: Blur) -> Self {
        Self { blur, ..self }
    }

    fn budget(mut self, evaluations: u64) -> Self {
        self.problem.evaluations = evaluations;
        self
    }

    fn samples(mut self, samples: &[usize]) -> Self {
        self.problem.observation =
            Lattice { bounds: vec![Interval::UNIT; samples.len()], samples: samples.to_vec() };
        self
    }

    /// Evaluations per species until the mean error first meets the threshold, to within 2%.
    pub(crate) fn solve(&self, mut search: Search) -> Option<f64> {
        while search.is_searching() {
            let next_look = search.evaluations() * 51 / 50;
            while search.is_searching() && search.evaluations() <= next_look {
                search.step(&mut &*self).unwrap();
            }
            if self.mean_error(&search.samples()) <= self.threshold {
                return Some(search.evaluations() as f64 / search.problem().species() as f64);
            }
        }
        None
    }

    pub(crate) fn mean_error(&self, samples: &[Sample]) -> f64 {
        let error = self.error.as_ref().unwrap_or(&self.loss);
        let errors = samples.iter().map(|sample| {
            sample.best.as_ref().map_or(f64::INFINITY, |best| error(&sample.observation, &best.0))
        });
        errors.sum::<f64>() / samples.len() as f64
    }
}

impl Award for &Case {
    fn evaluate(
        &mut self,
        o: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        assert!(
            responses.iter().all(|x| (0.0..=1.0).contains(x)),
            "{} was asked about {responses:?}",
            self.name
        );
        let mut random = stream(seed, "case", &[]);
        let shared = random.sample(StandardNormal);
        for (x, award) in responses.chunks(self.problem.response.len()).zip(awards) {
            *award = -(self.blur)((self.loss)(o, x), x, random.sample(StandardNormal), shared);
        }
        Ok(())
    }
}

/// The same moving optimum as the built-in benchmarks have.
fn centred(o: &[f64], x: &[f64]) -> Vec<f64> {
    let shift = |k: f64| (PI * (o[0] * k.cos() + o[o.len() - 1] * k.sin()) + 3.0 * k).sin();
    x.iter().zip(1..).map(|(x, k)| 10.24 * (x - 0.5 - 0.2 * shift(f64::from(k)))).collect()
}

/// The arm's least distance from its target, by projected gradient descent from three poses.
fn shortest_reach(o: &[f64]) -> f64 {
    let (limit, link) = (PI * o[0] / 10.0, o[1] / 10.0);
    let descend = |twist: f64| {
        let mut angles: [f64; 10] = std::array::from_fn(|joint| limit * twist * (joint as f64 / 4.5 - 1.0));
        let mut miss = [0.0; 2];
        for _ in 0..1500 {
            let (mut heading, mut tip) = (0.0, [0.0; 2]);
            let joints = angles.map(|angle| {
                let joint = tip;
                heading += angle;
                tip = [tip[0] + link * heading.cos(), tip[1] + link * heading.sin()];
                joint
            });
            miss = [tip[0] - 0.5, tip[1] - 0.5];
            for (angle, joint) in angles.iter_mut().zip(joints) {
                let torque = (tip[0] - joint[0]) * miss[1] - (tip[1] - joint[1]) * miss[0];
                *angle = (*angle - 0.25 / o[1] * torque).clamp(-limit, limit);
            }
        }
        miss[0].hypot(miss[1])
    };
    [-1.0, 0.0, 1.0].map(descend).into_iter().fold(f64::INFINITY, f64::min)
}

fn weighted(z: &[f64], condition: f64, term: fn(f64) -> f64) -> f64 {
    z.iter()
        .enumerate()
        .map(|(k, &value)| condition.powf(k as f64 / (z.len() - 1) as f64) * term(value))
        .sum()
}

fn bowl(z: &[f64]) -> f64 {
    weighted(z, 10.0, |z| z * z)
}

fn rosenbrock(z: &[f64]) -> f64 {
    let pair =
        |z: &[f64]| 100.0 * (0.4 * z[1] + 1.0 - (0.4 * z[0] + 1.0).powi(2)).powi(2) + (0.4 * z[0]).powi(2);
    z.windows(2).map(pair).sum()
}

fn ackley(z: &[f64]) -> f64 {
    let mean = |term| weighted(z, 1.0, term) / z.len() as f64;
    20.0 + E - 20.0 * (-0.2 * mean(|z| z * z).sqrt()).exp() - mean(|z| (TAU * z).cos()).exp()
}

/// A number from -1 to 1 that changes wholly with the least change in `x`.
fn chaos(x: &[f64]) -> f64 {
    stream(0, "chaos", &x.iter().map(|x| x.to_bits()).collect::<Vec<_>>()).random_range(-1.0..1.0)
}

/// Those that the peers are run on too. `benches/learning/awards.py` states them again.
pub(crate) fn compared() -> Vec<Case> {
    // The optimum lies on the edge of the responses that can be evaluated.
    let fenced = |o: &[f64], x: &[f64]| {
        let z = centred(o, x);
        if z[0] + z[1] < 0.0 { f64::NAN } else { bowl(&z) + 3.0 * (z[0] + z[1]) }
    };
    let noisy: Blur = |loss, _, own, _| loss + 0.1 * own;
    vec![
        Case::builtin("a1", Benchmark::A1, 1e-6),
        Case::builtin("a2", Benchmark::A2, 1e-6),
        Case::builtin("a1-noisy", Benchmark::A1, 1e-4).blurred(noisy),
        Case::builtin("a2-noisy", Benchmark::A2, 1e-4).blurred(noisy),
        Case::builtin("arm", Benchmark::Arm, 1e-3),
        Case::builtin("jump", Benchmark::Jump, 1e-3),
        Case::builtin("ellipsoid", Benchmark::Ellipsoid, 1e-3),
        Case::builtin("rastrigin", Benchmark::Rastrigin, 1.0).budget(2000),
        Case::rotated("kinks", 6, 1e-2, |z| weighted(z, 10.0, f64::abs)).budget(2000),
        Case::rotated("rounded", 6, 1e-2, bowl)
            .blurred(|loss, _, _, _| (100.0 * loss).round() / 100.0)
            .budget(1000),
        Case::rotated("rotated-rastrigin", 5, 1.0, |z| {
            weighted(z, 1.0, |z| z * z + 10.0 - 10.0 * (TAU * z).cos())
        })
        .budget(2000),
        Case::rotated("noisy-bowl", 6, 0.3, bowl).blurred(|loss, _, own, _| loss + own).budget(1000),
        Case::rotated("noisy-valley", 5, 0.6, rosenbrock)
            .blurred(|loss, _, own, _| loss + 0.3 * own)
            .budget(2000),
        Case::rotated("stairs", 4, 0.05, |z| weighted(z, 4.0, |z| (4.0 * z).round().abs())).budget(1000),
        Case::new("fenced", 3, 2e-2, fenced).budget(1000),
    ]
}

/// More kinds of trouble.
pub(crate) fn awkward() -> Vec<Case> {
    let bump = |z: &[f64]| 1.0 - (-weighted(z, 3.0, |z| z * z) / 12.0).exp();
    let corner = |o: &[f64], x: &[f64]| {
        let wanted = |k: usize| [1.3, -0.2 - o[0], 0.3 + 0.4 * o[1]][k % 3];
        x.iter()
            .enumerate()
            .map(|(k, x)| (x - wanted(k)).powi(2) - (wanted(k).clamp(0.0, 1.0) - wanted(k)).powi(2))
            .sum()
    };
    let decoy = |o: &[f64], x: &[f64]| {
        let well = |centre: f64, width: f64| {
            (-x.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (width * width)).exp()
        };
        1.0 - (0.6 * well(0.4, 0.3)).max(well(0.8 + 0.1 * o[0], 0.1))
    };
    vec![
        Case::rotated("rosenbrock", 5, 1e-3, rosenbrock).budget(500),
        Case::rotated("largest-error", 5, 1e-2, |z| z.iter().fold(0.0, |most, z| z.abs().max(most)))
            .budget(1000),
        Case::rotated("ridge", 5, 1e-2, |z| z[0] * z[0] + 20.0 * weighted(&z[1..], 1.0, |z| z * z).sqrt())
            .budget(2000),
        Case::rotated("plateau", 3, 1e-3, |z| weighted(z, 1.0, |z| z * z).min(2.0)),
        Case::rotated("ackley", 5, 0.1, ackley).budget(2000),
        Case::rotated("single-precision", 6, 1e-3, |z| weighted(z, 1e3, |z| z * z))
            .blurred(|loss, _, _, _| f64::from((loss + 50.0) as f32)),
        Case::rotated("solver-jitter", 4, 1e-3, bowl).blurred(|loss, x, _, _| loss + 1e-6 * chaos(x)),
        Case::rotated("chaotic", 4, 0.3, bowl).blurred(|loss, x, _, _| loss + chaos(x)),
        Case::rotated("flaky", 5, 1e-3, bowl)
            .blurred(|loss, _, own, _| if own > 1.0 { f64::NAN } else { loss }),
        Case::rotated("penalty", 4, 1e-3, bowl)
            .blurred(|loss, _, _, _| if loss > 40.0 { 1e12 } else { loss }),
        Case::new("corner", 20, 1e-6, corner),
        Case::new("decoy", 2, 1e-3, decoy),
        Case::rotated("faint-noise", 5, 1e-3, |z| weighted(z, 1e3, |z| z * z))
            .blurred(|loss, _, own, _| loss + 1e-3 * own)
            .budget(400),
        Case::rotated("relative-noise", 5, 1e-2, bowl)
            .blurred(|loss, _, own, _| loss * (1.0 + 0.2 * own))
            .budget(400),
        Case::rotated("noisy-bump", 5, 0.02, bump).blurred(|loss, _, own, _| loss + 0.1 * own).budget(400),
        Case::rotated("noisy-kinks", 5, 0.5, |z| weighted(z, 3.0, f64::abs))
            .blurred(|loss, _, own, _| loss + 0.5 * own)
            .budget(400),
        Case::builtin("sparse-noisy", Benchmark::A1, 5e-4)
            .blurred(|loss, _, own, _| loss + 0.1 * own)
            .samples(&[5]),
        Case::new("noisy-corner", 6, 0.01, corner).blurred(|loss, _, own, _| loss + 0.1 * own),
        Case::rotated("heavy-tails", 4, 0.3, bowl).blurred(|loss, _, own, _| loss + own.powi(5) / 4.0),
        // Each trial merely succeeds or fails.
        Case::rotated("coin", 2, 0.03, bump)
            .blurred(|loss, _, own, _| f64::from(0.1 + 0.85 * loss > 1.0 / (1.0 + (1.7 * own).exp())))
            .budget(400),
        Case::rotated("many-responses", 40, 1e-3, bowl).samples(&[6, 6]).budget(1000),
        Case::rotated("many-observations", 3, 1e-3, bowl).samples(&[3, 3, 3, 3, 3]),
        Case::rotated("tiny-awards", 4, 1e-3, bowl).blurred(|loss, _, _, _| 1e-15 * loss),
        Case::rotated("huge-offset", 4, 1e-3, bowl).blurred(|loss, _, _, _| 1e9 + loss),
        Case::builtin("noisy-jump", Benchmark::Jump, 0.02).blurred(|loss, _, own, _| loss + 0.05 * own),
        Case::rotated("lone", 6, 1e-3, rosenbrock).samples(&[1]).budget(3000),
        // A few costly simulations: responses are compared on the same random scenes, which differ greatly.
        Case::new("simulations", 3, 0.03, |o, x| {
            let offsets = x.iter().zip([0.75 - 0.2 * o[0], 0.2 + 0.15 * o[1], 0.6]).map(|(x, best)| x - best);
            offsets
                .zip([1.0, 1.0, 0.1])
                .map(|(offset, weight)| weight * (1.0 - (-2.0 * offset * offset).exp()))
                .sum()
        })
        .blurred(|loss, _, own, shared| loss + 0.15 * own + 0.5 * shared)
        .samples(&[3, 3])
        .budget(40),
    ]
}
