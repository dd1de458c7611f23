//! Kriging a few places at once from the clusters around them.
//!
//! The kernel is the same everywhere, but fields are not. So its size is judged again in each patch, from how well
//! each cluster is predicted by those before it.

use super::quadtree::{Cluster, Focus};
use crate::kernel::Kernel;

/// The columns that are worked on at once, which fill three vector registers of the usual width.
const CHUNK: usize = 24;
/// A patch this many times rougher than the kernel is solved again. Under that, its mean would hardly change.
const SOLVE_AGAIN: f32 = 2.0;
/// The kernel's own size counts as this many readings. Maps of four terrains were 10% worse with three.
const PRIOR_READINGS: f32 = 0.5;
/// The radii of the patch within which clusters tell of its roughness: about its neighbours' far edges.
const REACH: f32 = 2.5;
/// Noise can hide any roughness, so the flattest patch still keeps this much.
const LEAST_ROUGHNESS: f32 = 0.03;

/// The columns of the system: the clusters, their values, and the places to predict.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Row<const WIDTH: usize>([f32; WIDTH]);

/// The field at one place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Prediction {
    pub(super) mean: f32,
    pub(super) variance: f32,
    /// What the variance would be if the field were equally rough everywhere.
    pub(super) even_variance: f32,
}

struct Solution<const WIDTH: usize> {
    means: Row<WIDTH>,
    /// The variance that the clusters explain.
    explained: Row<WIDTH>,
    /// How many times rougher than the kernel the patch looks.
    roughness: f32,
}

/// The posterior at `places` and the tick `now`, for a field of mean 0 and variance 1, from at most `CLUSTERS`
/// clusters. `WIDTH` is those, one more and the places, in whole chunks.
#[inline(always)]
pub(super) fn predict<const CLUSTERS: usize, const PLACES: usize, const WIDTH: usize>(
    clusters: &[Cluster],
    places: &[[f32; 2]; PLACES],
    focus: Focus,
    now: f32,
    kernel: &Kernel,
) -> [Prediction; PLACES] {
    const { assert!(WIDTH == CLUSTERS + 1 + PLACES && WIDTH.is_multiple_of(CHUNK)) };
    let mut xs = Row([0.0; WIDTH]);
    let mut ys = xs;
    let mut ticks = Row([now; WIDTH]);
    let mut sizes = xs;
    for (column, cluster) in clusters.iter().enumerate() {
        [xs.0[column], ys.0[column]] = cluster.place;
        ticks.0[column] = cluster.tick;
        sizes.0[column] = cluster.squared_diagonal();
    }
    for (column, place) in (CLUSTERS + 1..).zip(places) {
        [xs.0[column], ys.0[column]] = *place;
    }
    // A cluster is taken for a reading at its middle.
    let blurs = kernel.blur(sizes.0);
    let mut covariances = [Row([0.0; WIDTH]); CLUSTERS];
    for (own, (row, cluster)) in covariances.iter_mut().zip(clusters).enumerate() {
        for (index, chunk) in row.0.as_chunks_mut().0.iter_mut().enumerate().skip(own / CHUNK) {
            fill_chunk(chunk, [&xs, &ys, &ticks].map(|row| &row.0.as_chunks().0[index]), cluster, kernel);
        }
        row.0[CLUSTERS] = cluster.value;
        row.0[own] += blurs[own] + Kernel::JITTER;
    }

    let mut scale = 1.0;
    let mut solution = solve(&covariances, clusters, focus, scale);
    if solution.roughness > SOLVE_AGAIN {
        // The mean, too, must follow the readings more closely than the kernel would have it.
        scale = solution.roughness;
        solution = solve(&covariances, clusters, focus, scale);
    }
    let roughness = scale * solution.roughness;
    std::array::from_fn(
        #[inline(always)]
        |place| {
            let even_variance = (1.0 - solution.explained.0[CLUSTERS + 1 + place]).clamp(Kernel::JITTER, 1.0);
            Prediction {
                mean: solution.means.0[CLUSTERS + 1 + place],
                variance: roughness * even_variance,
                even_variance,
            }
        },
    )
}

/// A cluster's covariances with one chunk of the columns.
#[inline(always)]
fn fill_chunk(
    out: &mut [f32; CHUNK],
    [xs, ys, ticks]: [&[f32; CHUNK]; 3],
    cluster: &Cluster,
    kernel: &Kernel,
) {
    let mut squared = [0.0; CHUNK];
    for lane in 0..CHUNK {
        squared[lane] = (xs[lane] - cluster.place[0]).powi(2) + (ys[lane] - cluster.place[1]).powi(2);
    }
    let in_space = kernel.in_space(squared);
    for lane in 0..CHUNK {
        out[lane] = in_space[lane] / (1.0 + kernel.change((ticks[lane] - cluster.tick).abs()));
    }
}

/// Gaussian elimination, one cluster at a time, with the kernel `scale` times its size.
#[inline(always)]
fn solve<const CLUSTERS: usize, const WIDTH: usize>(
    covariances: &[Row<WIDTH>; CLUSTERS],
    clusters: &[Cluster],
    focus: Focus,
    scale: f32,
) -> Solution<WIDTH> {
    let mut rows = [Row([0.0; WIDTH]); CLUSTERS];
    let mut per_pivot = [0.0; CLUSTERS];
    let mut means = Row([0.0; WIDTH]);
    let mut explained = means;
    // One step of Fisher scoring for the kernel's size.
    let mut excess = 0.0;
    let mut information = PRIOR_READINGS;
    for (own, cluster) in clusters.iter().enumerate() {
        let mut row = covariances[own];
        for (earlier, per_pivot) in rows[..own].iter().zip(&per_pivot) {
            let ratio = -earlier.0[own] * per_pivot;
            for column in 0..WIDTH {
                row.0[column] = earlier.0[column].mul_add(ratio, row.0[column]);
            }
        }
        rows[own] = row;
        let signal = rows[own].0[own].max(Kernel::JITTER);
        per_pivot[own] = (signal + cluster.noise / (cluster.count * scale)).recip();
        let error = rows[own].0[CLUSTERS];
        for column in CLUSTERS / CHUNK * CHUNK..WIDTH {
            means.0[column] += error * per_pivot[own] * row.0[column];
            explained.0[column] += per_pivot[own] * row.0[column] * row.0[column];
        }
        let squared =
            (cluster.place[0] - focus.centre[0]).powi(2) + (cluster.place[1] - focus.centre[1]).powi(2);
        let nearness = (1.0 + squared / (REACH * focus.radius).powi(2)).powi(-2);
        let share = signal * per_pivot[own];
        excess += nearness * share * (error * error * per_pivot[own] / scale - 1.0);
        information += nearness * share * share;
    }
    Solution { means, explained, roughness: (1.0 + excess / information).max(LEAST_ROUGHNESS) }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::kernel::LENGTHS;

    const CLUSTERS: usize = 30;

    #[test]
    fn single_readings_get_the_exact_posterior() {
        let variances = [0.005, 0.005, 0.02, 0.05, 0.1, 0.3, 0.3, 0.12, 0.1];
        let kernel = Kernel { variances, flicker: 0.002, squared_drift: 1e-4, length: 0.1 };
        let spot = |k: usize| [(k * 7 % 31) as f32 / 100.0, (k * k % 23) as f32 / 100.0];
        let reading = |k: usize| {
            let place = spot(k);
            let value = (9.0 * place[0]).sin() + place[1];
            Cluster { place, tick: k as f32, value, count: 2.0, noise: 0.1, low: place, high: place }
        };
        let clusters: Vec<Cluster> = (0..CLUSTERS).map(reading).collect();
        let places = std::array::from_fn(|k| spot(3 * k + 100));
        let found = predict::<CLUSTERS, 17, 48>(
            &clusters,
            &places,
            Focus { centre: [0.1; 2], radius: 0.1 },
            60.0,
            &kernel,
        );

        let covariance = |a: &Cluster, place: [f32; 2], tick: f32| {
            let squared = f64::from((a.place[0] - place[0]).powi(2) + (a.place[1] - place[1]).powi(2));
            let term = |(length, variance): (&f64, f32)| {
                f64::from(variance) * (-0.5 * squared / length.powi(2)).exp()
            };
            let apart = f64::from((a.tick - tick).abs());
            LENGTHS.iter().zip(variances).map(term).sum::<f64>()
                / (1.0 + 0.002 * apart + 1e-4 * apart * apart)
        };
        let entry = |i: usize, j: usize| {
            covariance(&clusters[i], clusters[j].place, clusters[j].tick) + if i == j { 0.05 } else { 0.0 }
        };
        let factor = DMatrix::from_fn(CLUSTERS, CLUSTERS, entry).cholesky().unwrap();
        let values = DVector::from_fn(CLUSTERS, |i, _| f64::from(clusters[i].value));
        for (place, found) in places.into_iter().zip(found) {
            let cross = DVector::from_fn(CLUSTERS, |i, _| covariance(&clusters[i], place, 60.0));
            let weights = factor.solve(&cross);
            assert!((f64::from(found.mean) - weights.dot(&values)).abs() < 1e-3);
            assert!((f64::from(found.even_variance) - (1.0 - weights.dot(&cross))).abs() < 1e-3);
        }
    }
}
