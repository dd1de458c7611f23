//! Points, directions and steps in the unit cube.

use nalgebra::SymmetricEigen;
use peakflock_core::random::Stream;
use rand::{RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;

use crate::{objective::Point, tuning::*};

pub(crate) type Matrix = nalgebra::DMatrix<f64>;

pub(crate) fn inside(point: Point) -> Point {
    point.map(|x| if x.is_nan() { 0.5 } else { x.clamp(0.0, 1.0) })
}

/// The largest difference in any coordinate.
pub(crate) fn gap(a: &Point, b: &Point) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

pub(crate) fn gaussian(dimensions: usize, random: &mut Stream) -> Point {
    Point::from_fn(dimensions, |_, _| random.sample(StandardNormal))
}

/// Random orthonormal columns.
pub(crate) fn rotation(dimensions: usize, random: &mut Stream) -> Matrix {
    Matrix::from_fn(dimensions, dimensions, |_, _| random.sample(StandardNormal)).qr().q()
}

/// Random points with one in each of `count` equal slices of every axis.
pub(crate) fn latin_hypercube(count: usize, dimensions: usize, random: &mut Stream) -> Vec<Point> {
    let mut points = vec![Point::zeros(dimensions); count];
    for axis in 0..dimensions {
        points.shuffle(random);
        for (slice, point) in points.iter_mut().enumerate() {
            point[axis] = (slice as f64 + random.random::<f64>()) / count as f64;
        }
    }
    points
}

pub(crate) fn is_finite(matrix: &Matrix) -> bool {
    matrix.iter().all(|entry| entry.abs() < 1e250)
}

pub(crate) fn eigen(matrix: Matrix) -> Option<SymmetricEigen<f64, nalgebra::Dyn>> {
    let iterations = 100 * matrix.nrows();
    is_finite(&matrix).then(|| matrix.try_symmetric_eigen(f64::EPSILON, iterations))?
}

/// A symmetric matrix with the signs of its eigenvalues dropped. `None` if it is zero.
pub(crate) fn positive(matrix: Matrix) -> Option<Matrix> {
    let mut shape = eigen(matrix)?;
    let floor = shape.eigenvalues.amax() / MAX_CONDITION;
    shape.eigenvalues.apply(|bend| *bend = bend.abs().max(floor));
    (floor > 0.0).then(|| shape.recompose())
}

/// The value that `fraction` of the others lie below. It is always one of them, since a blend of an ordinary
/// loss and a penalty of 1e12 would be neither.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, fraction: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f64 * fraction).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// The step from `point` to the lowest point in the cube of a quadratic with this gradient and Hessian,
/// by the primal active-set method. `None` if the Hessian is not positive definite.
pub(crate) fn bounded_step(point: &Point, gradient: &Point, hessian: &Matrix) -> Option<Point> {
    let dimensions = point.len();
    let pushed_out = |x: f64, slope: f64| (x <= 0.0 && slope > 0.0) || (x >= 1.0 && slope < 0.0);
    let mut held: Vec<bool> = point.iter().zip(gradient).map(|(&x, &slope)| pushed_out(x, slope)).collect();
    let mut end = point.clone();
    for _ in 0..2 * dimensions + 4 {
        let free: Vec<usize> = (0..dimensions).filter(|&axis| !held[axis]).collect();
        let slope = gradient + hessian * (&end - point);
        let newton =
            -hessian.select_rows(&free).select_columns(&free).cholesky()?.solve(&slope.select_rows(&free));
        let room = |(&axis, &step): (&usize, &f64)| {
            let wall = f64::from(step > 0.0);
            (if step == 0.0 { f64::INFINITY } else { (wall - end[axis]) / step }, axis, wall)
        };
        let blocked =
            free.iter().zip(&newton).map(room).filter(|hit| hit.0 < 1.0).min_by(|a, b| a.0.total_cmp(&b.0));
        free.iter()
            .zip(&newton)
            .for_each(|(&axis, step)| end[axis] += blocked.map_or(1.0, |hit| hit.0) * step);
        if let Some((_, axis, wall)) = blocked {
            end[axis] = wall;
            held[axis] = true;
            continue;
        }
        let slope = gradient + hessian * (&end - point);
        let eager = (0..dimensions).filter(|&axis| held[axis] && !pushed_out(end[axis], slope[axis]));
        match eager.max_by(|&a, &b| slope[a].abs().total_cmp(&slope[b].abs())) {
            Some(axis) => held[axis] = false,
            None => break,
        }
    }
    end.iter().all(|x| x.is_finite()).then(|| inside(end) - point)
}
