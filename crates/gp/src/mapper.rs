//! Eq. 19 over a whole grid, exactly, in O(m² + G√m) rather than O(G m²).
//!
//! Each basis function is a bell in x times a bell in y, so φᵀθ is two small matrix products. The product of
//! two basis functions is a narrower bell at their midpoint, so φᵀPφ is a map of the same kind on the
//! half-step lattice. Each reading's residual terms touch only a window around it.

use std::ops::Range;

use peakflock_core::{Grid, Maps};
use pulp::Simd;

use crate::{
    Basis, Filter,
    basis::{Stationary, bell, sample_bell},
    filter::Kriging,
    numerics::simd::{add_weighted, blend, set_product, vectorised},
    numerics::table::{LANES, Table, View, padded},
};

/// Beyond this many residual widths, κ is under 10⁻¹³ of its peak.
const RESIDUAL_REACH: f64 = 5.5;

/// One lattice of bells, sampled along each axis of the grid.
#[derive(Clone, Debug)]
struct Separable {
    counts: [usize; 2],
    /// Lattice columns × grid columns.
    across: Table,
    /// Grid rows × lattice rows.
    up: Table,
}

impl Separable {
    fn new(centres: &Grid, width: f64, grid: &Grid) -> Self {
        let mut across = Table::zeros(centres.counts[0], grid.counts[0]);
        for (column, centre) in centres.axis(0).enumerate() {
            sample_bell(&mut across[column], grid.axis(0), centre, width);
        }
        let mut up = Table::zeros(grid.counts[1], centres.counts[1]);
        for (row, y) in grid.axis(1).enumerate() {
            sample_bell(&mut up[row], centres.axis(1), y, width);
        }
        Self { counts: centres.counts, across, up }
    }

    /// Writes the weighted sum of the bells, over a window of the grid, into the corner of `out`.
    fn sum(&self, weights: View, [columns, rows]: &[Range<usize>; 2], scratch: &mut Table, out: &mut Table) {
        let [across, up] = self.counts;
        set_product(
            scratch.at_mut(0, 0),
            weights,
            self.across.at(0, columns.start),
            [up, across, columns.len()],
        );
        set_product(
            out.at_mut(0, 0),
            self.up.at(rows.start, 0),
            scratch.at(0, 0),
            [rows.len(), up, columns.len()],
        );
    }
}

impl Filter {
    /// Eq. 19 over a grid. To map one grid again and again, keep a [`Mapper`].
    pub fn maps(&self, grid: &Grid) -> Maps {
        let mut mapper = Mapper::new(&self.model().basis, grid);
        mapper.draw(self);
        mapper.into_maps()
    }
}

/// Draws the maps of any filter with one basis on one grid, allocating nothing after its first few uses.
#[derive(Clone, Debug)]
pub struct Mapper {
    basis: Separable,
    products: Separable,
    /// exp(−|νᵢ − νⱼ|² / 2 width²), the height of φᵢφⱼ.
    overlap: Stationary,
    folded: Table,
    midpoints: Table,
    halfway: Table,
    mean: Table,
    variance: Table,
    residual: Residual,
    maps: Maps,
}

/// Working space for the terms in ψ.
#[derive(Clone, Debug, Default)]
struct Residual {
    /// The columns and rows of the grid that each site reaches.
    windows: Vec<[Range<usize>; 2]>,
    /// Each site's ψ/κ along x and along y.
    bells: [Table; 2],
    /// What multiplies one site's ψ in the variance, over its window.
    factor: Table,
}

impl Mapper {
    pub fn new(basis: &Basis, grid: &Grid) -> Self {
        let half_steps = Grid { counts: basis.centres.counts.map(|count| 2 * count - 1), ..basis.centres };
        let [columns, rows] = grid.counts;
        let blank = vec![0.0; grid.point_count()];
        Self {
            basis: Separable::new(&basis.centres, basis.width, grid),
            products: Separable::new(&half_steps, basis.width / 2_f64.sqrt(), grid),
            overlap: Stationary::new(&basis.centres, |squared| bell(squared / (2.0 * basis.width.powi(2)))),
            folded: Table::default(),
            midpoints: Table::default(),
            halfway: Table::zeros(half_steps.counts[1], columns),
            mean: Table::zeros(rows, columns),
            variance: Table::zeros(rows, columns),
            residual: Residual::default(),
            maps: Maps::normal(*grid, blank.clone(), blank),
        }
    }

    /// The maps that were drawn last.
    pub fn maps(&self) -> &Maps {
        &self.maps
    }

    pub fn into_maps(self) -> Maps {
        self.maps
    }

    pub fn draw(&mut self, filter: &Filter) -> &Maps {
        let [columns, rows] = self.maps.grid.counts;
        let whole = [0..padded(columns), 0..rows];
        let weights = View { values: &filter.weights[0], stride: self.basis.counts[0] };
        self.basis.sum(weights, &whole, &mut self.halfway, &mut self.mean);
        filter.covariance.fold(&self.overlap, &mut self.folded, &mut self.midpoints);
        self.products.sum(self.midpoints.at(0, 0), &whole, &mut self.halfway, &mut self.variance);
        if !filter.kriging.sites.is_empty() {
            self.add_residual(filter);
        }
        let level = filter.model.mean;
        let floor = filter.model.residual_variance;
        vectorised(
            #[inline(always)]
            || {
                let Maps { mean, variance, .. } = &mut self.maps;
                let outs = mean.chunks_exact_mut(columns).zip(variance.chunks_exact_mut(columns));
                for (row, (mean, variance)) in outs.enumerate() {
                    for (out, value) in mean.iter_mut().zip(&self.mean[row]) {
                        *out = level + value;
                    }
                    for (out, value) in variance.iter_mut().zip(&self.variance[row]) {
                        *out = if floor + value > 0.0 { floor + value } else { 0.0 };
                    }
                }
            },
        );
        &self.maps
    }

    fn add_residual(&mut self, filter: &Filter) {
        self.residual.locate(filter, &self.maps.grid);
        for site in 0..filter.kriging.sites.len() {
            let Residual { windows, factor, .. } = &mut self.residual;
            if windows[site].iter().any(Range::is_empty) {
                continue;
            }
            let gain = View { values: &filter.kriging.gain[site], stride: self.basis.counts[0] };
            self.basis.sum(gain, &windows[site], &mut self.halfway, factor);
            add_site(self, filter, site);
        }
    }
}

/// Adds one site's terms to both maps, given φᵀK for that site in `residual.factor`.
#[pulp::with_simd(add_site = pulp::Arch::new())]
#[inline(always)]
fn add_site_with<'a, S: Simd>(simd: S, mapper: &'a mut Mapper, filter: &'a Filter, site: usize) {
    let Kriging { pull, precision, .. } = &filter.kriging;
    let height = filter.model.residual_variance;
    let Residual { windows, bells: [across, up], factor } = &mut mapper.residual;
    let [columns, rows] = windows[site].clone();
    // Each pair of sites is counted once, and only where their windows meet.
    for (other, [other_columns, other_rows]) in windows[..=site].iter().enumerate() {
        let shared = columns.start.max(other_columns.start)..columns.end.min(other_columns.end);
        if shared.is_empty() {
            continue;
        }
        let weight = height * precision[site][other] * if other == site { 0.5 } else { 1.0 };
        let profile = &across[other][shared.clone()];
        let heights = &up[other];
        for row in rows.start.max(other_rows.start)..rows.end.min(other_rows.end) {
            let out = &mut factor[row - rows.start][shared.start - columns.start..];
            blend(simd, out, 1.0, weight * heights[row], profile);
        }
    }
    let profile = &across[site][columns.clone()];
    for row in rows.clone() {
        let height = height * up[site][row];
        let factor = &factor[row - rows.start];
        blend(simd, &mut mapper.mean[row][columns.start..], 1.0, height * pull[site], profile);
        add_weighted(simd, &mut mapper.variance[row][columns.start..], -2.0 * height, profile, factor);
    }
}

impl Residual {
    fn locate(&mut self, filter: &Filter, grid: &Grid) {
        let sites = &filter.kriging.sites;
        let width = filter.model.residual_width;
        if self.factor.stride() == 0 {
            self.factor.reset(grid.counts[1], grid.counts[0]);
        }
        for axis in [0, 1] {
            self.bells[axis].reset(sites.len(), grid.counts[axis]);
        }
        self.windows.clear();
        for (index, site) in sites.iter().enumerate() {
            let [columns, rows] = [0, 1].map(|axis| {
                let origin = grid.bounds.min[axis];
                let step = grid.spacing()[axis];
                let [start, end] = [-RESIDUAL_REACH, RESIDUAL_REACH].map(|reach| {
                    (((site[axis] + reach * width - origin) / step).ceil() as usize).min(grid.counts[axis])
                });
                let points = (start..end).map(|index| origin + step * index as f64);
                sample_bell(&mut self.bells[axis][index][start..], points, site[axis], width);
                start..end
            });
            self.windows.push([columns.start / LANES * LANES..padded(columns.end), rows]);
        }
    }
}
