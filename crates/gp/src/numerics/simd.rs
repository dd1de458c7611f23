//! The inner loops, compiled for each instruction set and chosen at run time.
//!
//! General matrix libraries pack their operands first, which costs more than these thin products do.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};

use crate::numerics::table::{View, ViewMut};

/// Runs `work` with the widest vector instructions of this processor. They reach only code that is inlined
/// into it, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

#[pulp::with_simd(maximum = pulp::Arch::new())]
#[inline(always)]
fn maximum_with<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let (vectors, rest) = S::as_simd_f64s(values);
    let mut best = simd.splat_f64s(f64::NEG_INFINITY);
    for &vector in vectors {
        best = simd.max_f64s(best, vector);
    }
    rest.iter().copied().fold(simd.reduce_max_f64s(best), f64::max)
}

/// The index of the first largest value.
pub fn argmax(values: &[f64]) -> usize {
    const CHUNK: usize = 256;
    let mut best = (f64::NEG_INFINITY, 0);
    for (index, chunk) in values.chunks(CHUNK).enumerate() {
        let largest = maximum(chunk);
        if largest > best.0 {
            best = (largest, index * CHUNK);
        }
    }
    best.1 + values[best.1..].iter().position(|&value| value == best.0).unwrap_or(0)
}

/// `out += a b`, for `a` of `rows × depth` and `b` of `depth × columns`, a padded length.
pub(crate) fn add_product(out: ViewMut, a: View, b: View, [rows, depth, columns]: [usize; 3]) {
    Arch::new().dispatch(Product::<true> { out, a, b, rows, depth, columns });
}

/// As [`add_product`], but `out = a b`.
pub(crate) fn set_product(out: ViewMut, a: View, b: View, [rows, depth, columns]: [usize; 3]) {
    Arch::new().dispatch(Product::<false> { out, a, b, rows, depth, columns });
}

/// `out += a bᵀ`, for `a` of `rows × depth` and `b` of `columns × depth`, where `depth` is a padded length.
pub(crate) fn add_inner_products(out: ViewMut, a: View, b: View, [rows, depth, columns]: [usize; 3]) {
    Arch::new().dispatch(InnerProducts { out, a, b, rows, depth, columns });
}

/// A matrix product that is worked out a few registers at a time.
trait Tiled {
    fn tile<S: Simd, const ROWS: usize, const COLUMNS: usize>(&mut self, simd: S, row: usize, column: usize);

    /// Covers `rows × columns` with tiles of up to 4 × 3, which fill the 16 registers of AVX2.
    #[inline(always)]
    fn cover<S: Simd>(&mut self, simd: S, rows: usize, columns: usize) {
        let mut row = 0;
        while row < rows {
            row += match rows - row {
                1 => self.strip::<S, 1>(simd, row, columns),
                2 => self.strip::<S, 2>(simd, row, columns),
                3 | 5 | 6 | 9 => self.strip::<S, 3>(simd, row, columns),
                _ => self.strip::<S, 4>(simd, row, columns),
            };
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize>(&mut self, simd: S, row: usize, columns: usize) -> usize {
        let mut column = 0;
        while column < columns {
            let width = if columns - column == 4 { 2 } else { (columns - column).min(3) };
            match width {
                1 => self.tile::<S, ROWS, 1>(simd, row, column),
                2 => self.tile::<S, ROWS, 2>(simd, row, column),
                _ => self.tile::<S, ROWS, 3>(simd, row, column),
            }
            column += width;
        }
        ROWS
    }
}

struct Product<'a, const ADD: bool> {
    out: ViewMut<'a>,
    a: View<'a>,
    b: View<'a>,
    rows: usize,
    depth: usize,
    columns: usize,
}

impl<const ADD: bool> WithSimd for Product<'_, ADD> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.cover(simd, self.rows, self.columns / S::F64_LANES);
    }
}

impl<const ADD: bool> Tiled for Product<'_, ADD> {
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const COLUMNS: usize>(&mut self, simd: S, row: usize, column: usize) {
        let first = column * S::F64_LANES;
        let width = COLUMNS * S::F64_LANES;
        let a: [&[f64]; ROWS] = from_fn(|i| &self.a.values[(row + i) * self.a.stride..][..self.depth]);
        let mut sums = [[simd.splat_f64s(0.0); COLUMNS]; ROWS];
        for k in 0..self.depth {
            let start = k * self.b.stride + first;
            let b = S::as_simd_f64s(&self.b.values[start..start + width]).0;
            for (sums, a) in sums.iter_mut().zip(a) {
                let factor = simd.splat_f64s(a[k]);
                for j in 0..COLUMNS {
                    sums[j] = simd.mul_add_e_f64s(factor, b[j], sums[j]);
                }
            }
        }
        for (i, sums) in sums.into_iter().enumerate() {
            let out =
                S::as_mut_simd_f64s(&mut self.out.values[(row + i) * self.out.stride + first..][..width]).0;
            for j in 0..COLUMNS {
                out[j] = if ADD { simd.add_f64s(out[j], sums[j]) } else { sums[j] };
            }
        }
    }
}

struct InnerProducts<'a> {
    out: ViewMut<'a>,
    a: View<'a>,
    b: View<'a>,
    rows: usize,
    depth: usize,
    columns: usize,
}

impl WithSimd for InnerProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.cover(simd, self.rows, self.columns);
    }
}

impl Tiled for InnerProducts<'_> {
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const COLUMNS: usize>(&mut self, simd: S, row: usize, column: usize) {
        let length = self.depth / S::F64_LANES;
        let a: [_; ROWS] =
            from_fn(|i| &S::as_simd_f64s(&self.a.values[(row + i) * self.a.stride..]).0[..length]);
        let b: [_; COLUMNS] =
            from_fn(|j| &S::as_simd_f64s(&self.b.values[(column + j) * self.b.stride..]).0[..length]);
        let mut sums = [[simd.splat_f64s(0.0); COLUMNS]; ROWS];
        for k in 0..length {
            for (sums, a) in sums.iter_mut().zip(a) {
                for j in 0..COLUMNS {
                    sums[j] = simd.mul_add_e_f64s(a[k], b[j][k], sums[j]);
                }
            }
        }
        for (i, sums) in sums.into_iter().enumerate() {
            let out = &mut self.out.values[(row + i) * self.out.stride + column..][..COLUMNS];
            for j in 0..COLUMNS {
                out[j] += simd.reduce_sum_f64s(sums[j]);
            }
        }
    }
}

/// `out = keep · out + weight · source`, over the whole vectors that both have.
#[inline(always)]
pub(crate) fn blend<S: Simd>(simd: S, out: &mut [f64], keep: f64, weight: f64, source: &[f64]) {
    let keep = simd.splat_f64s(keep);
    let weight = simd.splat_f64s(weight);
    for (out, &source) in S::as_mut_simd_f64s(out).0.iter_mut().zip(S::as_simd_f64s(source).0) {
        *out = simd.mul_add_e_f64s(weight, source, simd.mul_f64s(keep, *out));
    }
}

/// `out += weight · a · b`, element by element, over the whole vectors that all three have.
#[inline(always)]
pub(crate) fn add_weighted<S: Simd>(simd: S, out: &mut [f64], weight: f64, a: &[f64], b: &[f64]) {
    let weight = simd.splat_f64s(weight);
    let factors = S::as_simd_f64s(a).0.iter().zip(S::as_simd_f64s(b).0);
    for (out, (&a, &b)) in S::as_mut_simd_f64s(out).0.iter_mut().zip(factors) {
        *out = simd.mul_add_e_f64s(simd.mul_f64s(weight, a), b, *out);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;
    use crate::numerics::table::Table;

    fn table(matrix: &DMatrix<f64>) -> Table {
        let mut table = Table::zeros(matrix.nrows(), matrix.ncols());
        for (row, values) in matrix.row_iter().enumerate() {
            table[row].iter_mut().zip(&values).for_each(|(out, value)| *out = *value);
        }
        table
    }

    /// Dispatch reaches only this machine's widest instructions, so the plain ones are run by name.
    #[test]
    fn products_of_every_shape_match_nalgebra_with_and_without_vectors() {
        for (rows, depth, columns) in (1..14).flat_map(|rows| (1..6).map(move |n| (rows, 8 * (6 - n), 8 * n)))
        {
            let a = DMatrix::from_fn(rows, depth, |i, j| ((i * 7 + j * 3) % 11) as f64 - 5.0);
            let b = DMatrix::from_fn(depth, columns, |i, j| ((i * 5 + j) % 13) as f64 - 6.0);
            let left = table(&a);
            let right = table(&b);
            let transposed = table(&b.transpose());
            let a_view = left.at(0, 0);
            let b_view = right.at(0, 0);
            let mut sum = Table::zeros(rows, columns);
            set_product(sum.at_mut(0, 0), a_view, b_view, [rows, depth, columns]);
            add_inner_products(sum.at_mut(0, 0), a_view, transposed.at(0, 0), [rows, depth, columns]);
            Product::<true> { out: sum.at_mut(0, 0), a: a_view, b: b_view, rows, depth, columns }
                .with_simd(pulp::Scalar);
            assert_eq!(sum.values(), table(&(3.0 * a * b)).values());
        }
    }

    #[test]
    fn argmax_is_the_first_largest() {
        let mut values = vec![-1.0; 1000];
        (values[700], values[999]) = (4.0, 4.0);
        assert_eq!(argmax(&values), 700);
        assert_eq!(argmax(&values[701..]), 298);
    }
}
