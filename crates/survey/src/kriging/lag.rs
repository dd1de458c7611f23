//! Readings in the order that each sensor took them, and the undoing of a first-order lag along those tracks.

use peakflock_core::{Vec2, median};

use crate::Readings;

/// Rows are a track if one mostly follows another within this share of the survey's extent. For places in no order
/// the share is about a half.
const MAX_STRIDE: f64 = 0.1;
/// Readings are averaged over this many lags before the lag is undone, since undoing it takes differences, which
/// magnify noise. The average blurs a fifth as far as the lag did.
const SPAN: f64 = 0.5;

/// A track is taken to be straight over this many readings.
const STEADY: f64 = 4.0;

pub(super) struct Tracks<'a> {
    readings: Readings<'a>,
    /// The rows, by sensor and then by time.
    order: Vec<u32>,
    /// The usual time from one reading to the next, and the usual distance.
    pub(super) interval: f64,
    pub(super) stride: f64,
}

/// Readings of our own making.
#[derive(Default)]
pub(super) struct Series {
    pub(super) positions: Vec<Vec2>,
    pub(super) values: Vec<f64>,
    pub(super) times: Vec<f64>,
    pub(super) sensors: Vec<u32>,
    /// How many times as noisy these are as the readings that they were made from.
    pub(super) noise_gain: f64,
}

impl Series {
    pub(super) fn readings(&self) -> Readings<'_> {
        Readings {
            positions: &self.positions,
            values: &self.values,
            times: Some(&self.times),
            sensors: Some(&self.sensors),
        }
    }
}

impl Readings<'_> {
    fn time(&self, row: u32) -> f64 {
        self.times.map_or(0.0, |times| times[row as usize])
    }

    pub(super) fn sensor(&self, row: u32) -> u32 {
        self.sensors.map_or(0, |sensors| sensors[row as usize])
    }
}

impl<'a> Tracks<'a> {
    /// `None` if the rows have no times, or do not follow tracks. `extent` is the survey's longer side.
    pub(super) fn of(readings: Readings<'a>, extent: f64) -> Option<Self> {
        /// Steps are measured over several rows, since a clock or a receiver may tick more slowly than the sensor.
        const ROWS: usize = 8;
        /// The medians are of at most this many rows.
        const SAMPLED: usize = 4000;
        let mut order: Vec<_> = (0..readings.times?.len() as u32).collect();
        order.sort_by(|&a, &b| {
            readings.sensor(a).cmp(&readings.sensor(b)).then(readings.time(a).total_cmp(&readings.time(b)))
        });
        let runs = order.chunks_exact(ROWS + 1).step_by(order.len() / SAMPLED + 1);
        let runs = runs.filter(|run| readings.sensor(run[0]) == readings.sensor(run[ROWS]));
        let step = |pair: &[u32]| {
            (readings.positions[pair[1] as usize] - readings.positions[pair[0] as usize]).norm()
        };
        let stride = median(runs.clone().map(|run| run.windows(2).map(step).sum()))? / ROWS as f64;
        let interval =
            median(runs.map(|run| readings.time(run[ROWS]) - readings.time(run[0])))? / ROWS as f64;
        (interval > 0.0 && stride < MAX_STRIDE * extent).then_some(Self { readings, order, interval, stride })
    }

    /// The longest lag that lets readings change as fast as these do, in a field of their own range. One wild reading
    /// does not count, and neither does a change that noise could make.
    pub(super) fn longest_lag(&self) -> f64 {
        /// The median step of white noise is about its standard deviation, and hardly any is six times that.
        const NOISE_STEPS: f64 = 6.0;
        let readings = &self.readings;
        let value = |row: u32| readings.values[row as usize];
        let step = |pair: &[u32]| (value(pair[1]) - value(pair[0])).abs();
        let noise = NOISE_STEPS * median(self.order.windows(2).map(step)).unwrap_or(0.0);
        let middle = |rows: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|index| value(rows[index]));
            b.clamp(a.min(c), a.max(c))
        };
        let rate = |rows: &[u32]| {
            let elapsed = (readings.time(rows[3]) - readings.time(rows[0])).max(self.interval);
            ((middle(&rows[1..]) - middle(rows)).abs() - noise) / elapsed
        };
        let runs = self.order.windows(4).filter(|rows| readings.sensor(rows[0]) == readings.sensor(rows[3]));
        let [least, greatest] = crate::range(readings.values);
        (greatest - least) / runs.map(rate).fold(0.0, f64::max)
    }

    /// Whether two rows were read on different passes, and not one after the other along a track.
    pub(super) fn are_apart(&self, a: u32, b: u32) -> bool {
        let readings = &self.readings;
        let distance = (readings.positions[a as usize] - readings.positions[b as usize]).norm();
        let travel = (readings.time(a) - readings.time(b)).abs() / self.interval * self.stride;
        readings.sensor(a) != readings.sensor(b) || travel > 2.0 * (distance + STEADY * self.stride)
    }

    /// Where the sensor of a row was this long before. The move follows a smoothed track, and so leaves the jitter of
    /// the fixes as it is.
    pub(super) fn earlier(&self, row: u32, delay: f64) -> Vec2 {
        let readings = &self.readings;
        let sensor = readings.sensor(row);
        let start = self.order.partition_point(|&other| readings.sensor(other) < sensor);
        let own = &self.order[start..self.order.partition_point(|&other| readings.sensor(other) <= sensor)];
        let at = |time: f64| {
            let next = own.partition_point(|&other| readings.time(other) < time);
            let [before, after] = [own[next.saturating_sub(1)], own[next.min(own.len() - 1)]];
            let span = readings.time(after) - readings.time(before);
            let share = if span > 0.0 { (time - readings.time(before)) / span } else { 0.0 };
            readings.positions[before as usize].lerp(&readings.positions[after as usize], share)
        };
        let offsets = [-0.5, -0.25, 0.0, 0.25, 0.5].map(|share| share * STEADY * self.interval);
        let moves =
            offsets.map(|offset| at(readings.time(row) + offset - delay) - at(readings.time(row) + offset));
        readings.positions[row as usize] + moves.iter().sum::<Vec2>() / moves.len() as f64
    }

    /// What sensors without lag would have read. One with a lag τ keeps a share a = exp(−Δt/τ) of its last reading, so
    /// the field was (y − a y′)/(1 − a). Positions go through the same lag and the same undoing, which places each
    /// value rightly whatever the track does. `delay` is a further time by which readings only come late.
    pub(super) fn undo(&self, lag: f64, delay: f64) -> Series {
        let readings = &self.readings;
        let kept = |elapsed: f64| if elapsed.is_finite() { (-elapsed / lag).exp() } else { 0.0 };
        let mut series = Series::default();
        let mut gains = Vec::new();
        for mut track in self.order.chunk_by(|&a, &b| readings.sensor(a) == readings.sensor(b)) {
            // Each is a position, a value and a time.
            let mut lagged = (Vec2::zeros(), f64::NEG_INFINITY);
            let mut last = (Vec2::zeros(), 0.0, f64::NEG_INFINITY);
            while let Some(&first) = track.first() {
                let end = readings.time(first) + (SPAN * lag - self.interval / 2.0).max(0.0);
                let span;
                (span, track) = track.split_at(track.partition_point(|&row| readings.time(row) <= end));
                let count = span.len() as f64;
                let mut mean = (Vec2::zeros(), 0.0, 0.0);
                for &row in span {
                    let time = readings.time(row);
                    let place =
                        if delay > 0.0 { self.earlier(row, delay) } else { readings.positions[row as usize] };
                    lagged = (place.lerp(&lagged.0, kept(time - lagged.1)), time);
                    mean.0 += lagged.0 / count;
                    mean.1 += readings.values[row as usize] / count;
                    mean.2 += (time - readings.time(first)) / count;
                }
                mean.2 += readings.time(first);
                let share = kept((mean.2 - last.2).max(self.interval / 2.0));
                series.positions.push((mean.0 - share * last.0) / (1.0 - share));
                series.values.push((mean.1 - share * last.1) / (1.0 - share));
                series.times.push(mean.2);
                series.sensors.push(readings.sensor(first));
                gains.push(((1.0 + share * share) / count).sqrt() / (1.0 - share));
                last = mean;
            }
        }
        Series { noise_gain: median(gains).unwrap_or(1.0), ..series }
    }
}
