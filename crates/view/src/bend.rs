//! Spaces skewed values so that both their usual range and their extremes get a share of the colours.

use peakflock_core::quantile;
use serde::Serialize;

/// The usual values are those between these quantiles.
const USUAL: [f64; 2] = [0.1, 0.9];
/// The least share of the colours that they get. An even scale gives a million normal values a quarter, so it stays.
const USUAL_SHARE: f64 = 0.15;
/// The least width, as a share of the range. It bounds the bend where the usual values are all equal.
const NARROWEST: f64 = 1e-3;
/// Quantiles are taken from this many values, which is plenty for choosing colours.
const MOST_RANKED: u32 = 500;
/// Steps of this share of a list visit it evenly, and never keep to one column of a grid.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// The map v ↦ asinh((v − centre) / width): even within a width of the centre, and logarithmic beyond, on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Bend {
    centre: f64,
    width: f64,
}

impl Bend {
    pub(crate) fn apply(self, value: f64) -> f64 {
        ((value - self.centre) / self.width).asinh()
    }
}

/// Where some values lie.
#[derive(Clone, Copy)]
pub(crate) struct Distribution {
    range: [f64; 2],
    usual: [f64; 2],
    centre: f64,
}

impl Distribution {
    /// Of the finite values, if there are any.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let range = extent(values)?;
        let pick = |step| values[((f64::from(step) * GOLDEN_STEP).fract() * values.len() as f64) as usize];
        let some: Vec<_> = (0..MOST_RANKED).map(pick).filter(|value| value.is_finite()).collect();
        let at = |share| quantile(some.iter().copied(), share);
        let usual = [0, 1].map(|end| at(USUAL[end]).unwrap_or(range[end]));
        Some(Self { range, usual, centre: at(0.5).unwrap_or(range[0]) })
    }

    /// For two sets of values that share a scale. What is usual in either is usual.
    pub(crate) fn with(self, other: Option<Self>) -> Self {
        let both = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let other = other.unwrap_or(self);
        Self { range: both(self.range, other.range), usual: both(self.usual, other.usual), ..self }
    }

    /// For sizes, whose scale starts at zero.
    pub(crate) fn down_to_zero(self) -> Self {
        Self { range: [0.0, self.range[1]], usual: [0.0, self.usual[1]], centre: 0.0 }
    }

    /// The gentlest bend that suits, or none if an even scale does. It does not magnify differences under `noise`.
    pub(crate) fn bend(self, noise: f64) -> Option<Bend> {
        let length = |[low, high]: [f64; 2]| high - low;
        let range = length(self.range);
        if !range.is_normal() || length(self.usual).max(noise) >= USUAL_SHARE * range {
            return None;
        }
        let share = |bend: &Bend| {
            let [usual, all] = [self.usual, self.range].map(|ends| length(ends.map(|end| bend.apply(end))));
            usual / all
        };
        let narrowest = Bend { centre: self.centre, width: noise.max(NARROWEST * range) };
        let widths = std::iter::successors(Some(range), |width| Some(0.8 * width));
        let mut bends =
            widths.take_while(|&width| width > narrowest.width).map(|width| Bend { width, ..narrowest });
        bends.find(|bend| share(bend) >= USUAL_SHARE).or(Some(narrowest))
    }
}

/// The least and the greatest finite value.
pub(crate) fn extent(values: &[f64]) -> Option<[f64; 2]> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for &value in values.iter().filter(|value| value.is_finite()) {
        // Comparisons vectorise, where `min` and `max` pay for their handling of NaN.
        low = if value < low { value } else { low };
        high = if value > high { value } else { high };
    }
    (low <= high).then_some([low, high])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A background between 1.9 and 2, and then these.
    fn survey(extremes: &[f64]) -> Distribution {
        let background = (0..1000).map(|index| 1.9 + f64::from(index) / 1e4);
        Distribution::of(&background.chain(extremes.iter().copied()).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn only_skewed_values_are_bent() {
        assert_eq!(survey(&[2.2, f64::NAN]).bend(0.0), None);
        assert_eq!(Distribution::of(&[3.0; 9]).unwrap().bend(0.0), None);
        for extreme in [10.0, -6.0] {
            let bend = survey(&[extreme]).bend(0.0).unwrap();
            let length = |from: f64, to: f64| (bend.apply(to) - bend.apply(from)).abs();
            let share = length(1.91, 1.99) / length(1.9, extreme).max(length(2.0, extreme));
            assert!((0.14..0.2).contains(&share), "{share}");
        }
    }

    #[test]
    fn noise_is_not_magnified() {
        assert_eq!(survey(&[10.0]).bend(0.5).unwrap().width, 0.5);
        assert_eq!(survey(&[10.0]).bend(2.0), None);
    }
}
