//! A set of recent ticks, each named by its age.

use std::{array::from_fn, ops::Range};

/// Readings are relayed, and repeats recognised, until they are this many ticks old. Older ones are refused.
pub(super) const WINDOW: usize = 512;
const WORDS: usize = WINDOW / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Ages([u64; WORDS]);

impl Ages {
    pub(super) fn between(ages: Range<usize>) -> Self {
        let below =
            |end: usize, word: usize| u64::MAX.unbounded_shr((64 * (word + 1)).saturating_sub(end) as u32);
        Self(from_fn(|word| below(ages.end, word) & !below(ages.start, word)))
    }

    pub(super) fn contains(&self, age: usize) -> bool {
        self.0[age / 64] >> (age % 64) & 1 == 1
    }

    pub(super) fn insert(&mut self, age: usize) {
        self.0[age / 64] |= 1 << (age % 64);
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    /// The same ticks, `ticks` later. Those that pass the window drop out.
    pub(super) fn older_by(&self, ticks: usize) -> Self {
        let words = ticks / 64;
        let bits = (ticks % 64) as u32;
        let from = |word: usize, back: usize| word.checked_sub(back).map_or(0, |word| self.0[word]);
        Self(from_fn(|word| from(word, words) << bits | from(word, words + 1).unbounded_shr(64 - bits)))
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        Self(from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self(from_fn(|word| self.0[word] & other.0[word]))
    }

    pub(super) fn not(&self) -> Self {
        Self(self.0.map(|word| !word))
    }

    /// Youngest first.
    pub(super) fn iter(mut self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        std::iter::from_fn(move || {
            word += self.0[word..].iter().position(|&bits| bits != 0)?;
            let bit = self.0[word].trailing_zeros();
            self.0[word] &= self.0[word] - 1;
            Some(64 * word + bit as usize)
        })
    }

    /// The unbroken runs of ages, youngest first.
    pub(super) fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let shifted = self.older_by(1);
        let mut ends = shifted.and(&self.not()).iter();
        self.and(&shifted.not()).iter().map(move |start| start..ends.next().unwrap_or(WINDOW))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_keep_their_shape_as_they_age() {
        let runs = [0..1, 3..64, 65..200, 400..500];
        let ages = runs.iter().fold(Ages::default(), |ages, run| ages.or(&Ages::between(run.clone())));
        for ticks in [0, 1, 12, 63, 64, 130, 511, 512, 9000] {
            let expected = runs.iter().map(|run| run.start + ticks..(run.end + ticks).min(WINDOW));
            let expected: Vec<_> = expected.filter(|run| !run.is_empty()).collect();
            assert_eq!(ages.older_by(ticks).runs().collect::<Vec<_>>(), expected);
            assert!(ages.older_by(ticks).iter().eq(expected.into_iter().flatten()));
        }
    }
}
