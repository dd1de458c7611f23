//! Each sensor's own steady offset, by generalised least squares under the field's kernel. Tracks need not cross:
//! it is enough that they pass within a length scale of each other.

use nalgebra::{DMatrix, DVector};

use super::{
    factor::{LANES, Lanes},
    likelihood::Likelihood,
    search::Fit,
};

/// On the scale of the likelihood's values.
pub(super) struct Offsets {
    pub(super) each: DVector<f64>,
    /// How far sensors differ.
    pub(super) sd: f64,
    /// What the offsets take off the deviance.
    pub(super) evidence: f64,
}

impl Offsets {
    /// `taken` have been taken off the likelihood's values already. `sd` is learnt unless it is given.
    pub(super) fn fit(
        likelihood: &Likelihood,
        fit: &Fit,
        sensor_of: impl Fn(u32) -> usize,
        taken: &DVector<f64>,
        sd: Option<f64>,
    ) -> Self {
        let count = taken.len();
        let mut information = DMatrix::zeros(count, count);
        let mut pull = DVector::zeros(count);
        let covariance = fit.kernel.covariance();
        let mut sweeps = vec![0.0; likelihood.blocks.len()];
        for block in &likelihood.blocks {
            let factor = block.system(&fit.kernel, &covariance).factor;
            // The first site goes to the block's own mean, as it does in the likelihood.
            let rows = block.pools.len() - 1;
            let mut design = DMatrix::zeros(rows, count);
            for first in (0..count).step_by(LANES) {
                let mark =
                    |sensor: usize| Lanes(std::array::from_fn(|lane| f64::from(sensor == first + lane)));
                let mut panel: Vec<_> =
                    block.pools.iter().map(|pool| mark(sensor_of(pool.reading))).collect();
                factor.whiten(&mut panel, |_| {});
                for lane in 0..LANES.min(count - first) {
                    (0..rows).for_each(|row| design[(row, first + lane)] = panel[row + 1][lane]);
                }
            }
            let scores =
                DVector::from_iterator(rows, factor.innovations()[1..].iter().map(|&[score, _]| score));
            information += design.tr_mul(&design) * (block.weight / fit.variance);
            sweeps[block.sweep] += design.norm_squared() * (block.weight / fit.variance);
            pull += design.tr_mul(&scores) * (block.weight / fit.variance);
        }
        // Every sweep sees the same difference between two tracks, so together they count for no more than the best.
        let repeats = (information.trace() / sweeps.into_iter().fold(f64::MIN_POSITIVE, f64::max)).max(1.0);
        information /= repeats;
        pull = pull / repeats + &information * taken;

        // Along each eigenvector the offsets are one normal unknown, whose marginal likelihood is plain.
        let axes = information.symmetric_eigen();
        let pulls = axes.eigenvectors.tr_mul(&pull);
        let gains = |sd: f64| axes.eigenvalues.map(|known| sd * sd / (1.0 + sd * sd * known.max(0.0)));
        let evidence = |sd: f64| {
            gains(sd).zip_map(&pulls, |gain, pull| gain * pull * pull + (gain / (sd * sd)).ln()).sum()
        };
        // From next to nothing up to six times the spread of the values, in steps of about a quarter.
        let candidates = (-40..8).map(|step| (f64::from(step) / 4.0).exp());
        let sd =
            sd.or_else(|| candidates.max_by(|a, b| evidence(*a).total_cmp(&evidence(*b)))).unwrap_or(1.0);
        let each = &axes.eigenvectors * gains(sd).component_mul(&pulls);
        Self { each: each.add_scalar(-each.mean()), sd, evidence: evidence(sd) }
    }
}
