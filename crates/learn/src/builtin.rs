//! The paper's two awards, and four harder benchmarks. Observations and responses lie between 0 and 1.

use std::{
    f64::consts::{PI, TAU},
    sync::LazyLock,
};

use nalgebra::{SMatrix, SVector};
use peakflock_core::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::{Award, AwardError, Interval, Lattice, Network, Problem, Sample};

type Ten = SVector<f64, 10>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Benchmark {
    /// Eq. 9, with d scaled by 4π as in Eq. 10, which gives it the several optima that the paper describes.
    A1,
    /// Eq. 10.
    A2,
    /// Ten joints bring an arm's tip to a target, for any joint limit and length (Mouret and Maguire, 2020).
    Arm,
    /// Ten responses, and a great many optima.
    Rastrigin,
    /// Ten responses, in a rotated bowl with a condition number of a million.
    Ellipsoid,
    /// Four responses, and two basins that trade places along a curve.
    Jump,
}

impl Benchmark {
    /// The award's own bounds and samples.
    pub fn problem(self) -> Problem {
        let (samples, responses) = match self {
            Self::A1 => (vec![20], 1),
            Self::A2 => (vec![17, 17], 1),
            Self::Jump => (vec![10, 10], 4),
            Self::Arm | Self::Rastrigin | Self::Ellipsoid => (vec![10, 10], 10),
        };
        // An arm of no length or no freedom is no task, so its samples are the centres of cells.
        let bounds = if self == Self::Arm { Interval(0.05, 0.95) } else { Interval::UNIT };
        Problem::new(
            Lattice { bounds: vec![bounds; samples.len()], samples },
            vec![Interval::UNIT; responses],
        )
    }

    /// R(o), the best response, for the paper's awards.
    pub fn desired(self, o: &[f64]) -> Option<f64> {
        match self {
            Self::A1 => Some(0.5 * ((TAU * o[0]).sin() + 1.0)),
            Self::A2 => Some(0.25 * ((TAU * o[0]).sin() + 1.0) * ((TAU * o[1]).cos() + 1.0)),
            _ => None,
        }
    }

    /// Eq. 6: the squared error of the samples' responses, summed.
    pub fn sample_error(self, samples: &[Sample]) -> Option<f64> {
        let error =
            |sample: &Sample| Some((sample.best.as_ref()?.0[0] - self.desired(&sample.observation)?).powi(2));
        samples.iter().map(error).sum()
    }

    /// Eq. 8: the network's squared error, summed over 41 × 41 observations. As printed, the sum is double
    /// for one observation too, which counts each error 41 times.
    pub fn network_error(self, network: &Network) -> Option<f64> {
        let grid = Lattice { bounds: vec![Interval::UNIT; 2], samples: vec![41, 41] };
        let error =
            |o: Vec<f64>| Some((self.desired(&o)? - network.predict(&o[..network.inputs()])[0]).powi(2));
        (0..grid.size()).map(|point| error(grid.fractions(point))).sum()
    }

    /// The noise-free awards of `responses`, laid end to end.
    pub fn score(self, o: &[f64], responses: &[f64], awards: &mut [f64]) {
        let pairs = responses.chunks(responses.len() / awards.len()).zip(awards);
        if let Some(desired) = self.desired(o) {
            let (height, spread) =
                if self == Self::A1 { (0.5, 8.0 * PI * PI) } else { (0.75, 2.0 * PI * PI) };
            for (response, award) in pairs {
                let d = 4.0 * PI * (desired - response[0]);
                *award = height * d.cos() * (-d * d / spread).exp();
            }
            return;
        }
        let shift = Ten::from_fn(|index, _| {
            let k = index as f64 + 1.0;
            (PI * (o[0] * k.cos() + o[1] * k.sin()) + 3.0 * k).sin()
        });
        let centred = |x: &[f64]| 10.24 * (Ten::from_column_slice(x) - 0.2 * shift).add_scalar(-0.5);
        for (x, award) in pairs {
            *award = -match self {
                Self::Arm => arm(o, x),
                Self::Rastrigin => centred(x).iter().map(|z| z * z + 10.0 - 10.0 * (TAU * z).cos()).sum(),
                Self::Ellipsoid => (*STRETCHED_ROTATION * centred(x)).norm_squared(),
                _ => jump(o, x, &shift),
            };
        }
    }
}

/// The orthonormal DCT-IV matrix, with row k scaled by 10^(k/3).
static STRETCHED_ROTATION: LazyLock<SMatrix<f64, 10, 10>> = LazyLock::new(|| {
    SMatrix::from_fn(|row, column| {
        let row = row as f64;
        let column = column as f64;
        10_f64.powf(row / 3.0) * 0.2_f64.sqrt() * (PI / 10.0 * (row + 0.5) * (column + 0.5)).cos()
    })
});

fn arm(o: &[f64], joints: &[f64]) -> f64 {
    let mut heading = 0.0;
    let mut x = 0.0;
    let mut y = 0.0;
    for joint in joints {
        heading += (joint - 0.5) * TAU * o[0] / 10.0;
        x += o[1] / 10.0 * heading.cos();
        y += o[1] / 10.0 * heading.sin();
    }
    (x - 0.5).hypot(y - 0.5)
}

fn jump(o: &[f64], x: &[f64], shift: &Ten) -> f64 {
    let side = o[0] - 0.5 + 0.2 * (TAU * o[1]).sin();
    let bowl = |centre: f64, sign: f64| {
        let squares = x.iter().zip(shift).map(|(x, shift)| (x - centre - 0.1 * sign * shift).powi(2));
        10.0 * squares.sum::<f64>() + (sign * side).max(0.0)
    };
    bowl(0.25, 1.0).min(bowl(0.75, -1.0))
}

/// A benchmark with Gaussian noise added.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Builtin {
    pub benchmark: Benchmark,
    pub noise_sd: f64,
}

impl Award for Builtin {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        self.benchmark.score(observation, responses, awards);
        if self.noise_sd > 0.0 {
            let mut random = stream(seed, "noise", &[]);
            awards
                .iter_mut()
                .for_each(|award| *award += self.noise_sd * random.sample::<f64, _>(StandardNormal));
        }
        Ok(())
    }
}
