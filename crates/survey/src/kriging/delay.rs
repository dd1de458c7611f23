//! Finds how late readings come. A late reading belongs further back along its track, so passes in different
//! directions agree best when each is moved back by the right time.

use peakflock_core::{mean_and_sd, quantile};

use super::{
    extent::Extent,
    lag::Tracks,
    likelihood::{Block, Pool, Term, Terms},
    search::{Fit, Search},
};

/// The longest delay that is looked for carries a reading this share of the way across the survey.
const MAX_CARRY: f64 = 0.25;
/// A delay is believed from this many standard errors, since undoing a lag that is not there adds noise. Twenty
/// surveys without one, real and simulated, scored at most 2.
const SIGNIFICANT: f64 = 3.0;

/// The delay, and the kernel that suits the readings once they are moved by it, as those in `search` then are. `None`
/// if no delay clearly helps. `undone` is a lag that the readings have been freed of, which the delay corrects.
pub(super) fn find(
    tracks: &Tracks,
    extent: Extent,
    undone: f64,
    search: &mut Search,
    fit: Fit,
) -> Option<(f64, Fit)> {
    let all = search.likelihood.blocks.clone();
    let mixed: Vec<_> =
        all.iter().filter(|block| all.len() == 1 || mixes_passes(block, tracks)).cloned().collect();
    let moved = |blocks: &[Block], delay: f64| {
        let mut blocks = blocks.to_vec();
        for pool in blocks.iter_mut().flat_map(|block| &mut block.pools) {
            pool.point = extent.point(tracks.earlier(pool.reading, delay), None);
        }
        blocks
    };
    let best_of = |search: &mut Search, fit: Fit, delays: &[f64]| {
        let scores = delays.iter().map(|&delay| {
            search.likelihood.blocks = moved(&mixed, delay);
            (search.score(fit.kernel).deviance, delay)
        });
        scores.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |best| best.1)
    };
    let tune = |search: &mut Search, fit: Fit, delay: f64| {
        search.likelihood.blocks = moved(&mixed, delay);
        let tuned = search.tune(fit.kernel, false);
        (tuned, search.terms(&tuned.kernel))
    };
    let delays: Vec<_> = if undone > 0.0 {
        [0.0, -0.4, -0.2, -0.1, -0.05, 0.05, 0.1, 0.2, 0.4].map(|share| share * undone).into()
    } else {
        let longest = tracks.longest_lag().min(MAX_CARRY * extent.size / tracks.stride * tracks.interval);
        let doublings = std::iter::successors(Some(tracks.interval / 2.0), |delay| Some(2.0 * delay));
        std::iter::once(0.0).chain(doublings.take_while(|&delay| delay < longest)).collect()
    };
    let coarse = best_of(search, fit, &delays);
    let found = (coarse != 0.0).then(|| {
        let (tuned, _) = tune(search, fit, coarse);
        let delay =
            best_of(search, tuned, &[0.7, 0.8, 0.9, 1.0, 1.12, 1.25, 1.4].map(|share| share * coarse));
        let (tuned, after) = tune(search, tuned, delay);
        search.likelihood.blocks = moved(&mixed, 0.0);
        let score = advantage(&after, &search.terms(&tuned.kernel));
        (score > if undone > 0.0 { 0.0 } else { SIGNIFICANT }).then_some((delay, tuned))
    });
    search.likelihood.blocks = moved(&all, found.flatten().map_or(0.0, |(delay, _)| delay));
    found.flatten()
}

/// Whether a fifth of a block's sites have one of another pass among their six nearest. Along a single pass a delay
/// changes only the spacing, which says more about the receiver than about the sensor.
fn mixes_passes(block: &Block, tracks: &Tracks) -> bool {
    let has_stranger = |own: &&Pool| {
        let distances =
            || block.pools.iter().map(|other| ((other.point - own.point).xy().norm(), other.reading));
        let strangers = distances().filter(|&(_, other)| tracks.are_apart(own.reading, other));
        let nearest = strangers.map(|(distance, _)| distance).fold(f64::INFINITY, f64::min);
        distances().filter(|&(distance, _)| distance < nearest).count() <= 6
    };
    let sampled = || block.pools.iter().step_by(3);
    5 * sampled().filter(has_stranger).count() >= sampled().count()
}

/// How much better the same sites are predicted in one layout than in another, in standard errors. The largest
/// differences are clipped, or parting one passing plume from a pass that missed it would prove a delay.
fn advantage(challenger: &Terms, holder: &Terms) -> f64 {
    let rescale = holder.variance / challenger.variance;
    let gain = |(old, new): (&Term, &Term)| {
        let misfit = rescale * old.score.powi(2) - new.score.powi(2);
        old.weight * (misfit + 2.0 * (old.log_sd - new.log_sd) - rescale.ln())
    };
    let gains = holder.terms.iter().zip(&challenger.terms).map(gain);
    let most = quantile(gains.clone().map(f64::abs), 0.9).unwrap_or(0.0);
    let [mean, sd] = mean_and_sd(gains.map(|gain| gain.clamp(-most, most)));
    mean / sd * (holder.terms.len() as f64).sqrt()
}
