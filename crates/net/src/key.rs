//! The shared key, and the tags made with it.

use crate::{Error, terms::MIN_SECRET_BYTES};

pub(crate) const TAG_BYTES: usize = blake3::OUT_LEN;

/// What all the processes of one job share. The default is no key: its tags catch damage, but anyone can
/// make them, so it may only listen on loopback.
#[derive(Clone, Default)]
pub struct Key {
    bytes: [u8; blake3::KEY_LEN],
    secret: bool,
}

impl Key {
    /// The key for the contents of a key file. White space around them, which editors add, does not count.
    pub fn from_secret(contents: &[u8]) -> Result<Self, Error> {
        let secret = contents.trim_ascii();
        if secret.len() < MIN_SECRET_BYTES {
            return Err(Error::ShortKey(secret.len()));
        }
        Ok(Self { bytes: blake3::derive_key("peakflock shared key", secret), secret: true })
    }

    /// Contents for a new key file: 256 random bits, in hexadecimal.
    pub fn new_secret() -> String {
        blake3::Hash::from_bytes(random_bytes()).to_string()
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.secret
    }

    /// The tag of the parts, joined. A `Hash` compares in constant time.
    pub(crate) fn tag(&self, parts: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(&self.bytes);
        for part in parts {
            hasher.update(part);
        }
        hasher.finalize()
    }

    /// A key for one use, whose tags are worthless in any other.
    pub(crate) fn derive(&self, parts: &[&[u8]]) -> Self {
        Self { bytes: self.tag(parts).into(), secret: self.secret }
    }
}

pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// A number that no other process is likely to draw, for telling processes and their runs apart.
pub fn unique_id() -> u64 {
    u64::from_le_bytes(random_bytes())
}
