//! The bytes of a datagram: preamble, header, payload and tag.

use bytes::{Buf, BufMut};

use crate::{Key, Mismatch, PROTOCOL_VERSION};

/// Small enough to cross any IPv6 path or common tunnel in one piece.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
pub const MAX_PAYLOAD_BYTES: usize = MAX_DATAGRAM_BYTES - PREAMBLE_BYTES - HEADER_BYTES - TAG_BYTES;

const MAGIC: [u8; 4] = *b"PKFL";
pub(crate) const PREAMBLE_BYTES: usize = MAGIC.len() + 2;
const HEADER_BYTES: usize = 1 + 3 * 8;
/// Half of the hash, as is usual for datagrams. A small radio has no room for more.
const TAG_BYTES: usize = 16;

/// How every datagram and connection starts. It never changes, so any two versions can name each other.
pub(crate) fn preamble(key: &Key) -> [u8; PREAMBLE_BYTES] {
    let [a, b, c, d] = MAGIC;
    [a, b, c, d, PROTOCOL_VERSION, key.is_secret().into()]
}

pub(crate) fn check_preamble(key: &Key, preamble: &[u8; PREAMBLE_BYTES]) -> Result<(), Mismatch> {
    match *preamble {
        [magic @ .., _, _] if magic != MAGIC => Err(Mismatch::Foreign),
        [.., PROTOCOL_VERSION, 1..=u8::MAX] if !key.is_secret() => Err(Mismatch::KeyNeeded),
        [.., PROTOCOL_VERSION, 0] if key.is_secret() => Err(Mismatch::KeyUnexpected),
        [.., PROTOCOL_VERSION, _] => Ok(()),
        [.., version, _] => Err(Mismatch::Version(version)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    /// Set on the receiver's answer that hands out a ticket. It repeats the link and counter that it answers.
    pub(crate) grant: bool,
    /// Drawn by the sender for one destination, and never used again after a restart.
    pub(crate) link: u64,
    pub(crate) counter: u64,
    /// Drawn by the receiver for this link, so that it knows a datagram from before its own start.
    pub(crate) ticket: u64,
}

pub(crate) fn seal(key: &Key, header: Header, payload: &[u8]) -> Vec<u8> {
    assert!(payload.len() <= MAX_PAYLOAD_BYTES, "a payload of {} bytes fits no datagram", payload.len());
    let mut datagram = Vec::with_capacity(MAX_DATAGRAM_BYTES - MAX_PAYLOAD_BYTES + payload.len());
    datagram.put_slice(&preamble(key));
    datagram.put_u8(header.grant.into());
    for number in [header.link, header.counter, header.ticket] {
        datagram.put_u64_le(number);
    }
    datagram.put_slice(payload);
    let tag = key.tag(&[&datagram]);
    datagram.put_slice(&tag.as_bytes()[..TAG_BYTES]);
    datagram
}

pub(crate) fn open<'a>(key: &Key, datagram: &'a [u8]) -> Result<(Header, &'a [u8]), Mismatch> {
    check_preamble(key, datagram.first_chunk().ok_or(Mismatch::Foreign)?)?;
    let (tagged, tag) = datagram.split_last_chunk::<TAG_BYTES>().ok_or(Mismatch::Foreign)?;
    if tagged.len() < PREAMBLE_BYTES + HEADER_BYTES || datagram.len() > MAX_DATAGRAM_BYTES {
        return Err(Mismatch::Foreign);
    }
    // Whole hashes compare in constant time.
    let expected = key.tag(&[tagged]);
    let mut claimed = *expected.as_bytes();
    claimed[..TAG_BYTES].copy_from_slice(tag);
    if expected != claimed {
        return Err(if key.is_secret() { Mismatch::WrongKey } else { Mismatch::Foreign });
    }
    let mut rest = &tagged[PREAMBLE_BYTES..];
    let grant = rest.get_u8() != 0;
    let [link, counter, ticket] = [(); 3].map(|()| rest.get_u64_le());
    Ok((Header { grant, link, counter, ticket }, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: Header = Header { grant: false, link: 0x0102, counter: 3, ticket: 4 };

    fn key(secret: &str) -> Key {
        Key::from_secret(secret.as_bytes()).unwrap()
    }

    #[test]
    fn bytes_on_the_wire_are_stable() {
        let body = b"PKFL\x05\x01\0\x02\x01\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\x04\0\0\0\0\0\0\0hi";
        let tag = blake3::keyed_hash(&blake3::derive_key("peakflock shared key", b"0123456789abcdef"), body);
        let golden = [body, &tag.as_bytes()[..16]].concat();
        assert_eq!(seal(&key("0123456789abcdef"), HEADER, b"hi"), golden);
        assert_eq!(open(&key(" 0123456789abcdef\r\n"), &golden), Ok((HEADER, &b"hi"[..])));
    }

    #[test]
    fn any_flipped_bit_or_cut_is_refused() {
        for key in [Key::default(), key("0123456789abcdef")] {
            let sealed = seal(&key, HEADER, &[7; MAX_PAYLOAD_BYTES]);
            assert_eq!(sealed.len(), MAX_DATAGRAM_BYTES);
            for bit in 0..sealed.len() * 8 {
                let mut damaged = sealed.clone();
                damaged[bit / 8] ^= 1 << (bit % 8);
                assert!(open(&key, &damaged).is_err() && open(&key, &sealed[..bit / 8]).is_err());
            }
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        let ours = key("0123456789abcdef");
        let theirs = key("fedcba9876543210");
        let none = Key::default();
        let cause = |sender, receiver| open(receiver, &seal(sender, HEADER, b"")).unwrap_err();
        assert_eq!(cause(&theirs, &ours), Mismatch::WrongKey);
        assert_eq!(cause(&theirs, &none), Mismatch::KeyNeeded);
        assert_eq!(cause(&none, &ours), Mismatch::KeyUnexpected);
        assert_eq!(open(&ours, b"PKFL\x09\x01").unwrap_err(), Mismatch::Version(9));
    }
}
