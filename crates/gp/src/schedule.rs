//! When a model is due to be fitted again.

use peakflock_core::Tick;

use crate::Sample;

/// A fit is due when the readings, or the span of their values, have grown by this factor.
const GROWTH: f64 = 1.6;
/// The fewest ticks before a model that misfits is fitted again, and the most before any is.
const TICKS: [Tick; 2] = [8, 150];
/// Page's test: each reading adds its misfit less the allowance, and the sum raises the alarm.
const ALLOWANCE: f64 = 1.6;
const ALARM: f64 = 40.0;
/// One wild reading must not raise the alarm alone.
const MAX_MISFIT: f64 = 16.0;

#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    readings: f64,
    /// The least and greatest values.
    span: Option<[f64; 2]>,
}

impl Seen {
    fn width(&self) -> f64 {
        self.span.map_or(0.0, |[least, greatest]| greatest - least)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    now: Seen,
    at_last_fit: Seen,
    last_fit: Tick,
    misfit: f64,
}

impl Schedule {
    pub(crate) fn note(&mut self, sample: &Sample, misfit: f64) {
        let [least, greatest] = self.now.span.unwrap_or([sample.value; 2]);
        self.now.span = Some([least.min(sample.value), greatest.max(sample.value)]);
        self.now.readings += sample.count.max(1.0);
        self.misfit = (self.misfit + misfit.min(MAX_MISFIT) - ALLOWANCE).max(0.0);
    }

    /// Notes that some readings were taken back as `added` more came, which leaves `believed`.
    pub(crate) fn revise(&mut self, believed: &[Sample], added: usize) {
        let spans = believed.iter().map(|sample| [sample.value; 2]);
        self.now.span = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        self.now.readings += added as f64;
    }

    pub(crate) fn is_due(&self, tick: Tick) -> bool {
        let then = self.at_last_fit;
        let waited = tick.saturating_sub(self.last_fit);
        let has_grown = then.span.is_none()
            || self.now.readings > GROWTH * then.readings + 8.0
            || self.now.width() > GROWTH * then.width()
            || then.width() > GROWTH * self.now.width();
        self.now.readings > then.readings && (has_grown || waited >= TICKS[usize::from(self.misfit < ALARM)])
    }

    /// 1 until the alarm is raised, and then less and less. An alarm lasts only if the last fit was too recent to repeat.
    pub(crate) fn credit(&self) -> f64 {
        (ALARM / self.misfit).min(1.0)
    }

    /// Whether most of what is known is new since the last fit, as at the start and after a restore.
    pub(crate) fn is_cold(&self) -> bool {
        self.now.readings >= 8.0 * self.at_last_fit.readings
    }

    pub(crate) fn restart(&mut self, tick: Tick) {
        (self.at_last_fit, self.last_fit, self.misfit) = (self.now, tick, 0.0);
    }
}
