//! An inbox on the wire: each broadcast after its length, as two bytes in little-endian order.
//!
//! It is cut into parts wherever a datagram is full, so that they can go as one train.

use std::sync::Arc;

const LENGTH_BYTES: usize = size_of::<u16>();

pub(crate) fn pack(broadcasts: &[Arc<[u8]>]) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity(broadcasts.iter().map(|broadcast| LENGTH_BYTES + broadcast.len()).sum());
    for broadcast in broadcasts {
        let length = u16::try_from(broadcast.len()).expect("the radio carries only short broadcasts");
        bytes.extend(length.to_le_bytes());
        bytes.extend_from_slice(broadcast);
    }
    bytes
}

/// The whole broadcasts in an inbox, or in the start of one.
pub(crate) fn unpack(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let broadcast;
        (broadcast, bytes) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        Some(broadcast)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_start_of_an_inbox_gives_its_whole_broadcasts() {
        let broadcasts: [Arc<[u8]>; 3] = [[7].into(), [].into(), [8; 300].into()];
        let bytes = pack(&broadcasts);
        assert_eq!(bytes[..8], [1, 0, 7, 0, 0, 44, 1, 8]);
        for cut in 0..=bytes.len() {
            let whole = [3, 5, 307].iter().filter(|&&end| end <= cut).count();
            assert!(unpack(&bytes[..cut]).eq(broadcasts[..whole].iter().map(|bytes| &**bytes)), "{cut}");
        }
    }
}
