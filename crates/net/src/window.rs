//! The sliding window that spots a repeated counter, after RFC 6479.

const WORDS: usize = 16;
const WORD_BITS: u64 = u64::BITS as u64;

/// How far behind the newest a datagram may arrive. One word of the ring is always being reused.
const REACH: u64 = (WORDS as u64 - 1) * WORD_BITS;

#[derive(Default)]
pub(crate) struct Window {
    newest: u64,
    seen: [u64; WORDS],
}

impl Window {
    /// Records `counter`, and says whether it is certainly new.
    pub(crate) fn admit(&mut self, counter: u64) -> bool {
        if self.newest.saturating_sub(counter) > REACH {
            return false;
        }
        let word = counter / WORD_BITS;
        for reused in (self.newest / WORD_BITS + 1..=word).take(WORDS) {
            self.seen[reused as usize % WORDS] = 0;
        }
        self.newest = self.newest.max(counter);
        let bits = &mut self.seen[word as usize % WORDS];
        let bit = 1 << (counter % WORD_BITS);
        let new = *bits & bit == 0;
        *bits |= bit;
        new
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn agrees_with_a_set_of_every_counter() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut window = Window::default();
        let mut seen = HashSet::new();
        let mut newest = 0_u64;
        for step in 0..200_000 {
            let ahead = if step % 5_000 == 0 { 3_000 } else { 30 };
            let counter = random.random_range(newest.saturating_sub(1_200)..newest + ahead);
            newest = newest.max(counter);
            assert_eq!(window.admit(counter), newest - counter <= REACH && seen.insert(counter), "{step}");
        }
        assert!(window.admit(u64::MAX) && !window.admit(u64::MAX));
    }
}
