//! Row-major matrices whose rows start on cache lines, as the vector kernels want them.

use std::ops::{Index, IndexMut};

/// The doubles in the widest vector register. Row lengths are padded to a multiple of it with zeros.
pub(crate) const LANES: usize = 8;

pub(crate) fn padded(length: usize) -> usize {
    length.next_multiple_of(LANES)
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    storage: Vec<f64>,
    start: usize,
    rows: usize,
    stride: usize,
}

impl Table {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        let mut table = Self::default();
        table.reset(rows, columns);
        table
    }

    /// Reshapes to all zeros, allocating only to grow.
    pub(crate) fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.stride) = (rows, padded(columns));
        self.storage.clear();
        self.storage.resize(rows * self.stride + LANES, 0.0);
        self.start = self.storage.as_ptr().align_offset(LANES * size_of::<f64>()).min(LANES);
    }

    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub(crate) fn values(&self) -> &[f64] {
        &self.storage[self.start..][..self.rows * self.stride]
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..][..self.rows * self.stride]
    }

    /// The part from this row and column on.
    #[inline(always)]
    pub(crate) fn at(&self, row: usize, column: usize) -> View<'_> {
        View { values: &self.values()[row * self.stride + column..], stride: self.stride }
    }

    #[inline(always)]
    pub(crate) fn at_mut(&mut self, row: usize, column: usize) -> ViewMut<'_> {
        let stride = self.stride;
        ViewMut { values: &mut self.values_mut()[row * stride + column..], stride }
    }
}

impl Clone for Table {
    /// A copy of the storage alone would lose its alignment.
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.rows, self.stride);
        copy.values_mut().copy_from_slice(self.values());
        copy
    }
}

impl Index<usize> for Table {
    type Output = [f64];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f64] {
        &self.values()[row * self.stride..][..self.stride]
    }
}

impl IndexMut<usize> for Table {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        let stride = self.stride;
        &mut self.values_mut()[row * stride..][..stride]
    }
}

/// Rows that begin `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) stride: usize,
}

pub(crate) struct ViewMut<'a> {
    pub(crate) values: &'a mut [f64],
    pub(crate) stride: usize,
}
