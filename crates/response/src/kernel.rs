//! The bumps that a response function is a sum of.

use serde::{Deserialize, Serialize};

/// The shape of the bump round each centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernel {
    /// The most accurate where the response is smooth.
    #[default]
    Gaussian,
    /// Matérn's, with ν = 5/2. It rings less where the response has a corner.
    Matern,
}

impl Kernel {
    pub(crate) fn at(self, point: &[f64], centre: &[f64], widths: &[f64]) -> f64 {
        self.height(squared_widths_apart(point, centre, widths), |x| (-x).exp())
    }

    /// At this squared distance in widths. `decay` is exp(−x).
    #[inline(always)]
    pub(crate) fn height(self, squared: f64, decay: impl Fn(f64) -> f64) -> f64 {
        match self {
            Self::Gaussian => decay(0.5 * squared),
            Self::Matern => {
                let reach = (5.0 * squared).sqrt();
                (1.0 + reach + reach * reach / 3.0) * decay(reach)
            }
        }
    }
}

pub(crate) fn gaussian(point: &[f64], centre: &[f64], widths: &[f64]) -> f64 {
    Kernel::Gaussian.at(point, centre, widths)
}

fn squared_widths_apart(point: &[f64], centre: &[f64], widths: &[f64]) -> f64 {
    let offsets =
        point.iter().zip(centre).zip(widths).map(|((point, centre), width)| (point - centre) / width);
    offsets.map(|offset| offset * offset).sum()
}
