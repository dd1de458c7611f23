//! Which stretches of readings to believe. All are judged afresh each time, so a later reading can overturn an
//! earlier one, and agents that hold the same readings agree.
//!
//! One reading cannot tell a glitch from a narrow source, but a second pass can: the source is still there.

use std::collections::BTreeMap;

use crate::{
    Stretch,
    archive::{Archive, Summary},
    jumps::{Jump, jumps},
};

/// Readings that must repeat one value before it looks stuck.
pub const STUCK_READINGS: u32 = 3;

/// Another sensor that reads the same has this many votes, beside one for the same sensor on another pass.
const WITNESS: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Believed,
    /// It is wild, or like a spike, or from a sensor that has failed before, and no second pass has tested it.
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
        let mut jumps = jumps(archive, span[1] - span[0]);
        for ((jump, summary), verdict) in jumps.iter_mut().zip(summaries).zip(&self.all) {
            let away = summary.mean - level;
            // A jump towards the usual level needs no defence.
            jump.size = match verdict {
                Verdict::Believed if away.abs() > (away - jump.size).abs() => jump.size,
                Verdict::Untested => summary.mean - summary.mean.clamp(span[0], span[1]),
                _ => 0.0,
            };
        }
        if jumps.iter().any(|jump| jump.size != 0.0) {
            self.decide(archive, &jumps, &self.count_votes(archive, &jumps));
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

    /// Each jump's votes for, less those against. A reading of the same place votes against a stretch if it is nearer to
    /// what that would have read without its jump. Within half the finest width, a true source keeps most of its height.
    /// A true front lies where the jump was, so readings far from there may be compared across a wider gap.
    fn count_votes(&self, archive: &Archive, jumps: &[Jump]) -> Vec<i32> {
        let mut leads = vec![0; jumps.len()];
        for pair in &archive.pairs {
            let [later, earlier] = pair.samples;
            for samples in [[later, earlier], [earlier, later]] {
                let [owner, voter] = samples.map(|sample| archive.owners[sample]);
                let Jump { size, place, first, .. } = jumps[owner];
                if size == 0.0 || first == jumps[voter].first || self.all[voter] == Verdict::Stuck {
                    continue;
                }
                let [own, other] = samples.map(|sample| &archive.samples[sample]);
                let reach =
                    place.map_or(0.0, |place| 0.5 * (own.position - place).norm()).max(archive.finest);
                let difference = own.value - other.value;
                if pair.distance < reach && difference.abs() < (difference - size).abs() {
                    leads[first] += if own.stretch.sensor == other.stretch.sensor { 1 } else { WITNESS };
                } else if 2.0 * pair.distance < reach && self.believes(voter) {
                    leads[first] -= 1;
                }
            }
        }
        leads
    }

    /// Weighs each jump's votes with its sensor's record, since one that spikes often will now and then spike twice in
    /// one place.
    fn decide(&mut self, archive: &Archive, jumps: &[Jump], leads: &[i32]) {
        let mut failures = BTreeMap::<u32, i32>::new();
        for (summary, &lead) in archive.summaries.iter().zip(leads) {
            *failures.entry(summary.stretch.sensor).or_default() += i32::from(lead < 0);
        }
        let judged = self.all.iter_mut().zip(jumps).zip(&archive.summaries);
        for ((verdict, jump), summary) in judged.filter(|((_, jump), _)| jump.size != 0.0) {
            let lead = leads[jump.first];
            let other_failures = failures[&summary.stretch.sensor] - i32::from(lead < 0);
            // Values that are near the rest gain votes for being unlike a spike: for not coming back, and for lasting.
            // Steep or changing ground casts stray votes, whose sum grows as the root of the readings.
            let credit = i32::from(!jump.is_undone) + (jump.count - 2.0).max(0.0).sqrt() as i32;
            let credit = if *verdict == Verdict::Believed { credit } else { 0 };
            *verdict = match (lead + credit > other_failures, lead < 0) {
                (true, _) => Verdict::Believed,
                (false, true) => Verdict::Outvoted,
                (false, false) => Verdict::Untested,
            };
        }
    }
}
