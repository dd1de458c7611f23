//! The jump that each stretch has to answer for.

use peakflock_core::Vec2;

use crate::archive::Archive;

/// A step is a jump only from this share of all that has been read, so that rough ground is not a string of jumps.
pub const JUMP_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Jump {
    /// Zero if there was none.
    pub(crate) size: f64,
    pub(crate) place: Option<Vec2>,
    /// The stretches between two jumps are judged together. This is the first one's summary, and their readings.
    pub(crate) first: usize,
    pub(crate) count: f64,
    /// Whether the next jump went most of the way back, as a spike's does.
    pub(crate) is_undone: bool,
}

/// One for each of the archive's summaries, in a field whose values span this `width`. A step that looked like a jump
/// when little had been read is none now. A sensor's first readings answer for the jump that ended them.
pub(crate) fn jumps(archive: &Archive, width: f64) -> Vec<Jump> {
    let summaries = &archive.summaries;
    let is_jump = |index: &usize| summaries[*index].opening.abs() >= JUMP_SHARE * width;
    let order: Vec<usize> = archive.summary_of.values().copied().collect();
    let mut jumps = vec![Jump::default(); order.len()];
    for track in order.chunk_by(|&a, &b| summaries[a].stretch.sensor == summaries[b].stretch.sensor) {
        let mut rest = track;
        for together in track.chunk_by(|_, next| summaries[*next].opening != 0.0 && !is_jump(next)) {
            rest = &rest[together.len()..];
            let first = together[0];
            let [entry, exit] = [together, rest].map(|stretches| {
                let summary = &summaries[*stretches.first().filter(|index| is_jump(index))?];
                Some((summary.opening, summary.entry))
            });
            let ending = exit.filter(|_| first == track[0]).map(|(size, place)| (-size, place));
            let (size, place) = entry.or(ending).unzip();
            let is_undone =
                entry.zip(exit).is_some_and(|((away, _), (back, _))| (away + back).abs() < 0.5 * away.abs());
            let count = together.iter().map(|&index| summaries[index].count).sum();
            for &index in together {
                jumps[index] = Jump { size: size.unwrap_or(0.0), place, first, count, is_undone };
            }
        }
    }
    jumps
}
