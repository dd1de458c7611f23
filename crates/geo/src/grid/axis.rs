//! The cells along one side of a grid.

use crate::{Result, refuse};

/// An uneven axis is resampled onto at most this many times its own cells.
const MAX_REFINEMENT: f64 = 4.0;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    /// The centres as the file gives them, in its order.
    pub(crate) centres: Vec<f64>,
    /// The edges between cells, rising.
    edges: Vec<f64>,
    descends: bool,
    pub(crate) is_even: bool,
}

impl Axis {
    /// `count` cells from the edge `start`. A negative `step` descends.
    pub(crate) fn even(start: f64, step: f64, count: usize) -> Result<Self> {
        let mut edges: Vec<_> = (0..=count).map(|index| start + step * index as f64).collect();
        if step < 0.0 {
            edges.reverse();
        }
        if !edges.is_sorted_by(|a, b| a < b && (b - a).is_finite()) {
            refuse!("cells of size {step} from {start} do not make a grid");
        }
        let centres = (0..count).map(|index| start + step * (index as f64 + 0.5)).collect();
        Ok(Self { centres, edges, descends: step < 0.0, is_even: true })
    }

    /// Cells around these centres. Longitudes may start again part of the way along.
    pub(crate) fn through(centres: Vec<f64>, is_longitude: bool) -> Result<Self> {
        let count = centres.len();
        if count < 2 {
            refuse!("a map needs at least two cells along each axis");
        }
        let mut rising = centres.clone();
        for index in (1..count).filter(|_| is_longitude) {
            rising[index] -= 360.0 * ((rising[index] - rising[index - 1]) / 360.0).round();
        }
        let descends = rising[1] < rising[0];
        if descends {
            rising.reverse();
        }
        if !rising.is_sorted_by(|a, b| a < b && (b - a).is_finite()) {
            refuse!("the coordinates neither rise nor fall throughout");
        }
        let (first, last) = (rising[0], rising[count - 1]);
        let step = (last - first) / (count - 1) as f64;
        // Axes are often stored in single precision, which blurs an even spacing.
        let slack = 0.02 * step + (f64::from(f32::EPSILON) * first.abs().max(last.abs())).min(0.4 * step);
        if rising
            .iter()
            .enumerate()
            .all(|(index, centre)| (centre - first - step * index as f64).abs() <= slack)
        {
            return Ok(Self { centres, descends, ..Self::even(first - step / 2.0, step, count)? });
        }
        let mut edges = vec![1.5 * first - 0.5 * rising[1]];
        edges.extend(rising.windows(2).map(|pair| pair[0].midpoint(pair[1])));
        edges.push(1.5 * last - 0.5 * rising[count - 2]);
        Ok(Self { centres, edges, descends, is_even: false })
    }

    pub(crate) fn count(&self) -> usize {
        self.centres.len()
    }

    /// The outer edges.
    pub(crate) fn span(&self) -> [f64; 2] {
        [self.edges[0], self.edges[self.count()]]
    }

    /// The size of even cells that tile the axis and keep its detail.
    pub(crate) fn step(&self) -> f64 {
        let ([start, end], count) = (self.span(), self.count() as f64);
        let finest = self.edges.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
        let cells =
            if self.is_even { count } else { ((end - start) / finest).ceil().min(MAX_REFINEMENT * count) };
        (end - start) / cells
    }

    /// The file's index of the cell that holds a coordinate.
    pub(crate) fn index_at(&self, coordinate: f64) -> Option<usize> {
        let rising = self.edges.partition_point(|&edge| edge <= coordinate).checked_sub(1)?;
        (rising < self.count()).then(|| if self.descends { self.count() - 1 - rising } else { rising })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_precision_does_not_make_an_axis_uneven() {
        let centres = (0..300).map(|index| f64::from(170.0_f32 + index as f32 * 0.0001)).collect();
        let axis = Axis::through(centres, true).unwrap();
        assert!(axis.is_even && (axis.step() / 0.0001 - 1.0).abs() < 1e-3);
    }

    #[test]
    fn cells_are_found_on_falling_uneven_and_wrapped_axes() {
        let falling = Axis::through(vec![10.0, 4.0, 2.0, 1.0], false).unwrap();
        assert_eq!([7.1, 6.9, 1.4, 0.4].map(|at| falling.index_at(at)), [Some(0), Some(1), Some(3), None]);
        let wrapped = Axis::through(vec![178.0, 179.0, -180.0, -179.0], true).unwrap();
        assert_eq!((wrapped.span(), wrapped.index_at(181.0)), ([177.5, 181.5], Some(3)));
    }
}
