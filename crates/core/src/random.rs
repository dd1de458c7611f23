//! Random streams keyed by what they are for, so that arrival order cannot change a result.

use rand::SeedableRng;

pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream for one `purpose` under one `seed`. `keys` tell its users apart: an agent and a tick, say.
pub fn stream(seed: u64, purpose: &str, keys: &[u64]) -> Stream {
    let words = purpose.bytes().map(u64::from).chain(keys.iter().copied());
    Stream::seed_from_u64(words.fold(scramble(seed), |state, word| scramble(state ^ word)))
}

/// One step of SplitMix64.
fn scramble(state: u64) -> u64 {
    let mut bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_of_the_key_selects_the_stream() {
        let base = stream(1, "noise", &[2, 3]);
        assert_eq!(base, stream(1, "noise", &[2, 3]));
        for other in [stream(2, "noise", &[2, 3]), stream(1, "loss", &[2, 3]), stream(1, "noise", &[3, 2])] {
            assert_ne!(base, other);
        }
    }
}
