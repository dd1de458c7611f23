//! Which stretches of readings to believe. All are judged afresh each time, so a later reading can overturn an
//! earlier one, and agents that hold the same readings agree.
//!
//! One reading cannot tell a glitch from a narrow source, but a second pass can: the source is still there.

use std::collections::BTreeMap;

use crate::{
    Stretch,
    archive::{Archive, Summary},
};

/// Readings that must repeat one value before it looks stuck.
pub const STUCK_READINGS: u32 = 3;

/// Another sensor that reads the same has this many votes, beside one for the same sensor on another pass.
const WITNESS: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Believed,
    /// It is far from all that is believed, and no second pass has tested it.
    Untested,
    /// Other passes over the same places did not read its jump.
    Outvoted,
    /// It repeats a value that no sensor has given at any other time.
    Stuck,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdicts {
    /// One for each of the archive's summaries.
    pub(crate) all: Vec<Verdict>,
    /// The least and greatest values of the stretches that bear each other out.
    pub(crate) span: Option<[f64; 2]>,
    /// Whether each stretch's repeated value has turned up elsewhere, as those of coarse sensors and clean air do.
    is_ordinary: Vec<bool>,
}

impl Verdicts {
    pub(crate) fn believes(&self, summary: usize) -> bool {
        self.all[summary] == Verdict::Believed
    }

    pub(crate) fn review(&mut self, archive: &Archive) {
        let summaries = &archive.summaries;
        self.mark_stuck(archive);
        let Some(usual) = self.usual_values(summaries) else { return };
        let level = usual[0].midpoint(usual[1]);
        let mut span = usual;
        // Stretches that lie within the span's own width of it join it, and widen it for the rest.
        loop {
            let before = span;
            for (summary, verdict) in summaries.iter().zip(&mut self.all) {
                let width = span[1] - span[0];
                let is_near = summary.span[0] <= span[1] + width && summary.span[1] >= span[0] - width;
                if *verdict == Verdict::Untested && (is_near || summary.stretch == Stretch::SETTLED) {
                    *verdict = Verdict::Believed;
                    span = [span[0].min(summary.span[0]), span[1].max(summary.span[1])];
                }
            }
            if span == before {
                break;
            }
        }
        self.span = Some(span);
        let jump = |index: usize| match self.all[index] {
            Verdict::Believed => jump_away(archive, &summaries[index], level),
            Verdict::Untested => summaries[index].mean - summaries[index].mean.clamp(span[0], span[1]),
            _ => 0.0,
        };
        let jumps: Vec<f64> = (0..summaries.len()).map(jump).collect();
        if jumps.iter().any(|&jump| jump != 0.0) {
            self.count_votes(archive, &jumps);
        }
    }

    fn mark_stuck(&mut self, archive: &Archive) {
        let total: f64 = archive.summaries.iter().map(|summary| summary.count).sum();
        self.is_ordinary.resize(archive.summaries.len(), false);
        self.all.clear();
        for (summary, is_ordinary) in archive.summaries.iter().zip(&mut self.is_ordinary) {
            let Summary { stretch, count, span: [value, greatest], .. } = *summary;
            let repeats = value == greatest && count >= f64::from(STUCK_READINGS) && 2.0 * count <= total;
            if repeats && !*is_ordinary {
                // The first repeats fall before the stretch, since it takes a few to tell.
                let began = stretch.start as f64 - f64::from(STUCK_READINGS + 1);
                let mut alike = archive
                    .samples
                    .iter()
                    .filter(|sample| sample.value == value && sample.stretch != stretch);
                *is_ordinary = alike.any(|sample| {
                    sample.stretch.sensor != stretch.sensor
                        || !(began..=stretch.start as f64).contains(&sample.tick)
                });
            }
            self.all.push(if repeats && !*is_ordinary { Verdict::Stuck } else { Verdict::Untested });
        }
    }

    /// The span of the stretches that hold the middle fifth of the readings. Faulty sensors are outside it while
    /// they are fewer than two in five.
    fn usual_values(&self, summaries: &[Summary]) -> Option<[f64; 2]> {
        let working = summaries.iter().zip(&self.all).filter(|(_, verdict)| **verdict != Verdict::Stuck);
        let mut order: Vec<&Summary> = working.map(|(summary, _)| summary).collect();
        order.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let total: f64 = order.iter().map(|summary| summary.count).sum();
        let mut below = 0.0;
        let middle = order.into_iter().filter(|summary| {
            below += summary.count;
            below > 0.4 * total && below - summary.count < 0.6 * total
        });
        middle.map(|summary| summary.span).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// A reading of the same place votes against a stretch if it is nearer to what that would have read without its
    /// jump, and otherwise for it. Within half the finest width, a true source keeps most of its height.
    fn count_votes(&mut self, archive: &Archive, jumps: &[f64]) {
        let mut leads = vec![0_i32; jumps.len()];
        for pair in archive.pairs.iter().filter(|pair| pair.distance < archive.finest) {
            let [first, second] = pair.samples;
            for [own, other] in [[first, second], [second, first]] {
                let [owner, voter] = [own, other].map(|sample| archive.owners[sample]);
                if jumps[owner] == 0.0 || owner == voter || self.all[voter] == Verdict::Stuck {
                    continue;
                }
                let difference = archive.samples[own].value - archive.samples[other].value;
                if difference.abs() < (difference - jumps[owner]).abs() {
                    let [sensor, witness] = [own, other].map(|sample| archive.samples[sample].stretch.sensor);
                    leads[owner] += if sensor == witness { 1 } else { WITNESS };
                } else if 2.0 * pair.distance < archive.finest && self.believes(voter) {
                    leads[owner] -= 1;
                }
            }
        }
        let mut failures = BTreeMap::<u32, i32>::new();
        for (summary, _) in archive.summaries.iter().zip(&leads).filter(|(_, lead)| **lead < 0) {
            *failures.entry(summary.stretch.sensor).or_default() += 1;
        }
        for ((verdict, lead), summary) in self.all.iter_mut().zip(leads).zip(&archive.summaries) {
            // A long stretch that begins at a true front has one reading just across it.
            let allowance = i32::from(*verdict == Verdict::Believed && summary.count > 2.0);
            // A sensor that spikes often will now and then spike twice in one place.
            if lead > failures.get(&summary.stretch.sensor).copied().unwrap_or(0) {
                *verdict = Verdict::Believed;
            } else if lead < -allowance {
                *verdict = Verdict::Outvoted;
            }
        }
    }
}

/// The jump that took a stretch away from the usual `level`, or zero. A sensor's first stretch has none of its own,
/// and is judged by the jump that ended it.
fn jump_away(archive: &Archive, summary: &Summary, level: f64) -> f64 {
    let closing = || {
        let mut own = archive.summary_of.range(Stretch { start: 0, ..summary.stretch }..);
        let is_first = own.next()?.0 == &summary.stretch;
        let (next, &index) = own.next()?;
        (is_first && next.sensor == summary.stretch.sensor).then(|| -archive.summaries[index].opening)
    };
    let jump = if summary.opening != 0.0 { summary.opening } else { closing().unwrap_or(0.0) };
    let away = summary.mean - level;
    if away.abs() > (away - jump).abs() { jump } else { 0.0 }
}
