//! An agent's check on its own sensor, before a reading goes anywhere.
//!
//! One reading cannot tell a spike from a narrow peak, but a second look can: the peak is still there. So an
//! agent that reads something startling goes back to the spot, and believes it if it reads the same again.

use peakflock_core::Vec2;

/// A step between readings is startling at this many times their usual size, and this share of the span.
const STARTLING: f64 = 5.0;
const STARTLING_SHARE: f64 = 0.15;
/// Second looks that must agree for any startling reading, for each spike on the sensor's record, and for a
/// reading that would be the highest yet, since that one would move the estimate.
const CONFIRMATIONS: f64 = 2.0;
/// A sensor with this many spikes on its record is no longer worth going back for.
const MAX_SPIKES: f64 = 2.5;
/// How much of a spike leaves the record in each tick.
const FORGIVENESS: f64 = 0.01;
/// A sensor counts as stuck after this many repeats of one value.
const STUCK_REPEATS: u32 = 3;

#[derive(Clone, Copy, Debug)]
struct Doubt {
    position: Vec2,
    value: f64,
    looks_left: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Screen {
    noise_sd: f64,
    /// The last value that was read, and the last that was believed.
    last: Option<f64>,
    believed: Option<f64>,
    /// The mean square of recent steps between believed values.
    usual_step: f64,
    repeats: u32,
    /// A value that this sensor may truly repeat, such as the zero of a gas detector.
    resting_value: Option<f64>,
    spikes: f64,
    doubt: Option<Doubt>,
}

/// What else the agent knows about a reading.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// The map already predicts it closely.
    pub(crate) is_expected: bool,
    /// Most other sensors say exactly the same, or there are no others to say.
    pub(crate) is_shared: bool,
    /// The median of what the neighbours have just read.
    pub(crate) typical: Option<f64>,
    /// The least and greatest values that any sensor has given.
    pub(crate) span: Option<[f64; 2]>,
}

impl Screen {
    pub(crate) fn new(noise_sd: f64) -> Self {
        Self {
            noise_sd,
            last: None,
            believed: None,
            usual_step: 0.0,
            repeats: 0,
            resting_value: None,
            spikes: 0.0,
            doubt: None,
        }
    }

    /// Whether to believe a reading.
    pub(crate) fn admits(&mut self, position: Vec2, value: f64, evidence: Evidence) -> bool {
        self.spikes = (self.spikes - FORGIVENESS).max(0.0);
        // The first reading has nothing to be checked against.
        let Some(last) = self.last.replace(value) else { return false };
        // Agents set off together, so until then the neighbours' readings are the better guide.
        let believed = *self.believed.get_or_insert(evidence.typical.unwrap_or(last));
        let step = value - believed;
        let [least, greatest] = evidence.span.unwrap_or([believed; 2]);
        let usual = self.usual_step.max(2.0 * self.noise_sd.powi(2)).sqrt();
        let limit = (STARTLING * usual).max(STARTLING_SHARE * (greatest - least));
        let is_startling = step.abs() > limit;
        if value == last && evidence.is_shared && !is_startling {
            self.resting_value = Some(value);
        }
        // Noise never gives the same number twice.
        if value == last && self.noise_sd > 0.0 && self.resting_value != Some(value) {
            self.repeats = self.repeats.saturating_add(1);
            self.doubt = self.doubt.filter(|_| !self.is_stuck());
            return false;
        }
        self.repeats = 0;
        if !self.settles_doubt(value, believed) && is_startling && !evidence.is_expected {
            if self.doubt.is_none() {
                let looks_left = (CONFIRMATIONS
                    * (1.0 + self.spikes.round() + f64::from(value > greatest + limit)))
                    as u32;
                self.doubt = Some(Doubt { position, value, looks_left });
            }
            return false;
        }
        self.doubt = None;
        // One cliff must not open the door to every spike after it.
        let counted = if limit > 0.0 { step.abs().min(2.0 * limit) } else { step };
        self.usual_step += 0.1 * (counted * counted - self.usual_step);
        self.believed = Some(value);
        true
    }

    /// Weighs a second look. It is true once enough of them agree.
    fn settles_doubt(&mut self, value: f64, believed: f64) -> bool {
        let Some(doubt) = &mut self.doubt else { return false };
        if (value - doubt.value).abs() > 0.5 * (doubt.value - believed).abs() {
            self.spikes = (self.spikes + 1.0).min(2.0 * MAX_SPIKES);
            self.doubt = None;
            return false;
        }
        doubt.looks_left -= 1;
        doubt.looks_left == 0
    }

    /// The spot that needs a second look.
    pub(crate) fn doubted(&self) -> Option<Vec2> {
        self.doubt.filter(|_| self.spikes < MAX_SPIKES).map(|doubt| doubt.position)
    }

    pub(crate) fn is_stuck(&self) -> bool {
        self.repeats >= STUCK_REPEATS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values that are believed, from a sensor with noise 0.05.
    fn believed(values: &[f64], evidence: Evidence) -> Vec<f64> {
        let mut screen = Screen::new(0.05);
        values.iter().copied().filter(|&value| screen.admits(Vec2::zeros(), value, evidence)).collect()
    }

    #[test]
    fn what_is_believed() {
        let alone = Evidence::default();
        let shared = Evidence { is_shared: true, ..Evidence::default() };
        for (case, values, evidence, expected) in [
            ("a spike", &[0.0, 0.1, 5.0, 0.05, 0.0][..], alone, &[0.1, 0.05, 0.0][..]),
            ("three spikes running", &[0.0, 0.1, 5.0, 5.1, 4.9, 0.05], alone, &[0.1, 0.05]),
            (
                "a peak that is still there",
                &[0.0, 0.1, 5.0, 5.1, 4.8, 5.2, 4.9, 5.05],
                alone,
                &[0.1, 4.9, 5.05],
            ),
            ("a sensor that sticks", &[0.0, 0.1, 5.0, 5.0, 5.0, 5.0, 5.0, 0.2], shared, &[0.1, 0.2]),
            ("one stuck from the start", &[5.0, 5.0, 5.0], alone, &[]),
            ("spikes from the start", &[5.0, 5.1, 0.1], Evidence { typical: Some(0.0), ..alone }, &[0.1]),
            ("clean air", &[0.0, 0.0, 0.0, 0.1], shared, &[0.0, 0.0, 0.1]),
        ] {
            assert_eq!(believed(values, evidence), expected, "{case}");
        }
    }
}
