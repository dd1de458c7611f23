//! A regular grid of observations in any number of dimensions.

use serde::{Deserialize, Serialize};

/// The lowest and the highest value of one quantity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval(pub f64, pub f64);

impl Interval {
    pub const UNIT: Self = Self(0.0, 1.0);

    pub fn is_valid(self) -> bool {
        self.0 <= self.1 && (self.1 - self.0).is_finite()
    }

    /// The value that lies `fraction` of the way up. Rounding never takes it outside.
    pub fn at(self, fraction: f64) -> f64 {
        (self.0 * (1.0 - fraction) + self.1 * fraction).clamp(self.0, self.1)
    }

    /// How far up `value` lies, from 0 to 1. NaN, and any value of a single-point interval, is the middle.
    pub fn fraction(self, value: f64) -> f64 {
        let fraction = (value - self.0) / (self.1 - self.0);
        if fraction.is_nan() || self.0 == self.1 { 0.5 } else { fraction.clamp(0.0, 1.0) }
    }
}

/// Evenly spaced points, ends included, numbered with the last axis changing fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lattice {
    pub bounds: Vec<Interval>,
    /// Points along each axis. A single one lies in the middle.
    pub samples: Vec<usize>,
}

impl Lattice {
    pub fn axes(&self) -> usize {
        self.samples.len()
    }

    /// The number of points.
    pub fn size(&self) -> usize {
        self.samples.iter().fold(1, |size, &count| size.saturating_mul(count))
    }

    /// The difference in number between two points that are adjacent along `axis`.
    pub fn stride(&self, axis: usize) -> usize {
        self.samples[axis + 1..].iter().product()
    }

    /// How many steps along `axis` a point lies.
    pub fn place(&self, point: usize, axis: usize) -> usize {
        point / self.stride(axis) % self.samples[axis]
    }

    /// The point that lies `steps` further along `axis`, if there is one.
    pub fn shifted(&self, point: usize, axis: usize, steps: isize) -> Option<usize> {
        let place = self.place(point, axis).checked_add_signed(steps)?;
        (place < self.samples[axis]).then(|| point.wrapping_add_signed(steps * self.stride(axis) as isize))
    }

    /// A point's coordinates as fractions of the bounds.
    pub fn fractions(&self, point: usize) -> Vec<f64> {
        let fraction = |axis| match self.samples[axis] {
            1 => 0.5,
            count => self.place(point, axis) as f64 / (count - 1) as f64,
        };
        (0..self.axes()).map(fraction).collect()
    }

    /// The observation at these fractions of the bounds.
    pub fn observation(&self, fractions: &[f64]) -> Vec<f64> {
        self.bounds.iter().zip(fractions).map(|(bounds, &fraction)| bounds.at(fraction)).collect()
    }

    /// The point that is nearest to these fractions of the bounds.
    pub fn nearest(&self, fractions: &[f64]) -> usize {
        let axes = self.samples.iter().zip(fractions);
        axes.fold(0, |point, (&count, fraction)| {
            point * count + (fraction * (count - 1) as f64).round() as usize
        })
    }
}
