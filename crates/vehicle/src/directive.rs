//! What the base tells the whole swarm. Every datagram repeats the latest, so it spreads as far as the radio does.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};

/// A pause that is not renewed lapses after this long, so that a base which fails strands nobody. Ticks that are longer
/// than the first figure allows for get the second, in ticks.
const PAUSE: [f64; 2] = [300.0, 25.0];

/// Of two in one tick, the later in this list wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Instruction {
    #[default]
    Resume,
    Home,
    Pause,
}

/// The greater of two is the later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Directive {
    /// When it was given, most significant byte first.
    pub tick: [u8; 3],
    pub instruction: Instruction,
}

impl Directive {
    /// One that overrules this, at the swarm's `time`.
    pub(crate) fn followed_by(self, instruction: Instruction, time: f64) -> Self {
        let [_, tick @ ..] = (time as u32).max(self.tick() + 1).min((1 << 24) - 1).to_be_bytes();
        Self { tick, instruction }
    }

    /// The share of a pause's life that has passed.
    pub(crate) fn age(self, time: f64, tick_seconds: f64) -> f64 {
        (time - f64::from(self.tick())) / (PAUSE[0] / tick_seconds).max(PAUSE[1])
    }

    pub(crate) fn in_force(self, time: f64, tick_seconds: f64) -> Instruction {
        if self.instruction == Instruction::Pause && self.age(time, tick_seconds) >= 1.0 {
            Instruction::Resume
        } else {
            self.instruction
        }
    }

    fn tick(self) -> u32 {
        let [a, b, c] = self.tick;
        u32::from_be_bytes([0, a, b, c])
    }
}

impl FromStr for Instruction {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(word.trim().to_lowercase().into_deserializer())
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}
