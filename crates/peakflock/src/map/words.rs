//! What `map` found, in words.

use peakflock_core::{
    Peak,
    figures::{beside, figure, place},
};
use peakflock_goal::GoalKind;
use peakflock_survey::{KrigingModel, LayerModel, Method};

use super::{Job, Summary};

/// More offsets than this are left to `summary.json`.
const MOST_LISTED: usize = 5;

struct Words<'a> {
    summary: &'a Summary,
    job: &'a Job,
}

impl Summary {
    /// The headline figures, each a label and a text.
    pub fn facts(&self, job: &Job) -> Vec<(String, String)> {
        let words = Words { summary: self, job };
        let (label, reading_label, reading, beyond) = match self.goal {
            GoalKind::Minimum => ("Lowest place", "Lowest reading", self.lowest_reading, "lower"),
            _ => ("Peak", "Highest reading", self.highest_reading, "higher"),
        };
        let [low, high] = self.estimate_interval;
        let interval = format!(
            "{} to {} for the field at that place, at 95%; unread places may be {beyond}",
            words.number(low),
            words.value(high)
        );
        let units = job.samples.units.as_ref().map_or("; values are in its units", |_| "");
        let facts = [
            (
                "Answer",
                self.findings.words.as_ref().map(|lines| lines.replace(":\n  ", ": ").replace("\n  ", "; ")),
            ),
            (label, Some(words.peak(self.estimate))),
            ("Its interval", Some(interval)),
            (reading_label, Some(words.peak(reading))),
            ("Error", Some(words.error())),
            (
                "Readings",
                Some(format!("{} of {} used, {} skipped{units}", self.readings, self.variable, self.skipped)),
            ),
            ("Sensors", words.sensors()),
            ("Model", Some(words.model())),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label.into(), text?))).collect()
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let rest = if items.len() > MOST_LISTED { ", …" } else { "" };
    items.take(MOST_LISTED).collect::<Vec<_>>().join(", ") + rest
}

impl Words<'_> {
    fn number(&self, value: f64) -> String {
        beside(value, self.summary.highest_reading.value - self.summary.lowest_reading.value)
    }

    fn with_units(&self, number: String) -> String {
        self.job.samples.units.iter().fold(number, |number, units| format!("{number} {units}"))
    }

    fn value(&self, value: f64) -> String {
        self.with_units(self.number(value))
    }

    fn peak(&self, peak: Peak) -> String {
        let extent = self.job.samples.bounds().size().max();
        format!("{} at {}", self.value(peak.value), place(peak.position(), extent))
    }

    /// Lengths are in the local frame, whose unit is known only if it is the metre.
    fn length_unit(&self) -> &str {
        let frame = &self.job.frame;
        if frame.is_lon_lat() || frame.crs().metres_per_unit() == Some(1.0) { " m" } else { "" }
    }

    fn error(&self) -> String {
        let Some(checked) = self.summary.cross_validation else {
            return "too few readings to hold any out".into();
        };
        let whose = match (&self.summary.model, &self.summary.at) {
            (Method::Filter(_), _) => "at places like those read",
            (Method::Kriging(_), Some(_)) => "at the points asked for",
            (Method::Kriging(_), None) => "anywhere among the others",
        };
        format!(
            "{} (root mean square) for a new reading {whose}; {} for a flat map",
            self.with_units(figure(checked.rmse)),
            figure(checked.flat_rmse)
        )
    }

    fn sensors(&self) -> Option<String> {
        let Method::Kriging(model) = &self.summary.model else { return None };
        let lag = (model.lag > 0.0)
            .then(|| format!("a lag of {} {}", figure(model.lag), self.job.samples.time_unit));
        let offsets = self.summary.sensors.as_ref().filter(|_| !model.offsets.is_empty()).map(|names| {
            let each = names.iter().zip(&model.offsets);
            format!(
                "offsets of {}",
                listed(each.map(|(name, &offset)| format!("{} ({name})", self.value(offset))))
            )
        });
        let undone: Vec<_> = lag.into_iter().chain(offsets).collect();
        (!undone.is_empty()).then(|| format!("corrected for {}", undone.join(", and ")))
    }

    fn model(&self) -> String {
        match &self.summary.model {
            Method::Kriging(model) => self.kriging(model),
            Method::Filter(model) => {
                let [across, up] = model.basis;
                let noise = self.with_units(figure(model.noise_sd));
                format!("the agents' filter, {across} x {up} basis functions, noise sd {noise}")
            }
        }
    }

    fn kriging(&self, model: &KrigingModel) -> String {
        let metres = self.length_unit();
        let lengths = |layer: &LayerModel| match layer.length_scales.map(figure) {
            [along, across] if along == across => format!("{along}{metres}"),
            [along, across] => format!("{along} by {across}{metres}"),
        };
        let fine = model.fine.as_ref().map_or(String::new(), |fine| format!(" and {}", lengths(fine)));
        let noise = figure(model.noise_sd);
        let (logs, noise) = match model.log_floor {
            Some(_) => (" of logarithms", format!("{noise} in the logarithm")),
            None => ("", self.with_units(noise)),
        };
        let time = match model.broad.time_scale {
            Some(scale) => format!(
                "; the field changes over {} {}, and is mapped at the last reading",
                figure(scale),
                self.job.samples.time_unit
            ),
            None if model.changes_too_fast => {
                "; the field changes too fast to map one moment, so all times are pooled".into()
            }
            None => String::new(),
        };
        format!("kriging{logs}, length scale {}{fine}, noise sd {noise}{time}", lengths(&model.broad))
    }
}
