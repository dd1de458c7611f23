//! One quantity of an observation or a response: its bounds, and how its values spread between them.

use serde::{Deserialize, Serialize};

use crate::Interval;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    #[default]
    Linear,
    /// Equal steps multiply the value by equal factors.
    Log,
    /// Linear, and rounded to a whole number.
    Integer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub bounds: Interval,
    pub scale: Scale,
}

impl Axis {
    /// Pairs each of `bounds` with its scale. Those beyond the end of `scales` are linear.
    pub fn each(bounds: &[Interval], scales: &[Scale]) -> Vec<Self> {
        let scales = scales.iter().copied().chain(std::iter::repeat(Scale::Linear));
        bounds.iter().zip(scales).map(|(&bounds, scale)| Self { bounds, scale }).collect()
    }

    /// Whether the bounds suit the scale: above zero for a logarithm, and whole for an integer.
    pub fn is_valid(self) -> bool {
        let Interval(low, high) = self.bounds;
        self.bounds.is_valid()
            && match self.scale {
                Scale::Linear => true,
                Scale::Log => low > 0.0,
                Scale::Integer => low.fract() == 0.0 && high.fract() == 0.0,
            }
    }

    /// The value that lies `fraction` of the way up. It is always within the bounds.
    pub fn at(self, fraction: f64) -> f64 {
        match self.scale {
            Scale::Log if fraction > 0.0 && fraction < 1.0 => {
                self.logarithms().at(fraction).exp().clamp(self.bounds.0, self.bounds.1)
            }
            // Adding zero turns -0 into 0.
            Scale::Integer => self.bounds.at(fraction).round() + 0.0,
            _ => self.bounds.at(fraction),
        }
    }

    /// How far up `value` lies, from 0 to 1.
    pub fn fraction(self, value: f64) -> f64 {
        match self.scale {
            Scale::Log => self.logarithms().fraction(value.clamp(self.bounds.0, self.bounds.1).ln()),
            _ => self.bounds.fraction(value),
        }
    }

    fn logarithms(self) -> Interval {
        Interval(self.bounds.0.ln(), self.bounds.1.ln())
    }
}
