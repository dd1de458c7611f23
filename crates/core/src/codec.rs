//! The wire encoding, and the only module that names bincode.
//!
//! Tagged and untagged enums, `flatten` and `skip_serializing_if` fail at run time here. Stored files use
//! versioned formats of their own, never this one.

use bincode::config::{Config, standard};
use serde::{Serialize, de::DeserializeOwned};

/// The most that one decoded message may claim, so that a few hostile bytes cannot exhaust memory.
pub const MAX_DECODED_BYTES: usize = 256 << 20;

/// Bytes that are not one whole message of the expected type.
#[derive(Debug, thiserror::Error)]
#[error("malformed message: {0}")]
pub struct Malformed(String);

fn config() -> impl Config {
    standard().with_limit::<MAX_DECODED_BYTES>()
}

pub fn encode<T: Serialize + ?Sized>(message: &T) -> Vec<u8> {
    bincode::serde::encode_to_vec(message, config()).expect("wire types have a bincode form")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    match bincode::serde::decode_from_slice(bytes, config()) {
        Ok((message, used)) if used == bytes.len() => Ok(message),
        Ok((_, used)) => Err(Malformed(format!("{} trailing bytes", bytes.len() - used))),
        Err(error) => Err(Malformed(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_on_the_wire_are_stable() {
        let message = (7_u32, 300_u64, 1.5_f32, Some(-2_i32), "ok".to_owned());
        let golden = [7, 251, 44, 1, 0, 0, 192, 63, 1, 3, 2, b'o', b'k'];
        assert_eq!(encode(&message), golden);
        assert_eq!(decode::<(u32, u64, f32, Option<i32>, String)>(&golden).unwrap(), message);
    }

    #[test]
    fn trailing_bytes_and_huge_claims_are_refused() {
        assert!(decode::<u32>(&[7, 0]).is_err());
        assert!(decode::<String>(&[253, 255, 255, 255, 255, 255, 255, 255, 127]).is_err());
    }
}
