//! Which files each job writes.

use std::{collections::BTreeMap, fs, path::Path};

use serde::de::IgnoredAny;

use self::names::*;

pub(crate) mod names {
    pub(crate) const SUMMARY: &str = "summary.json";
    pub(crate) const REPORT: &str = "report.html";
    pub(crate) const CHECKPOINT: &str = "checkpoint.json";
    pub(crate) const MEAN: &str = "mean.tif";
    pub(crate) const SD: &str = "sd.tif";
    pub(crate) const P_ABOVE: &str = "p_above.tif";
    pub(crate) const ABOVE: &str = "above.geojson";
    pub(crate) const MAP: &str = "map.csv";
    pub(crate) const PEAKS: &str = "peak.geojson";
    pub(crate) const TRACKS: &str = "tracks.csv";
    pub(crate) const PATHS: &str = "tracks.geojson";
    pub(crate) const CASES: &str = "compare.csv";
    pub(crate) const RUNS: &str = "runs.csv";
    pub(crate) const MODEL: &str = "model.json";
    pub(crate) const SAMPLES: &str = "samples.csv";
    pub(crate) const EVALUATIONS: &str = "evaluations.csv";
    pub(crate) const SEARCH: &str = "search.json";
    pub(crate) const READINGS: &str = "readings.csv";
    pub(crate) const STATE: &str = "state.json";
}

/// What claims a [`Folder`](crate::Folder).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobKind {
    Run,
    /// A run that keeps a checkpoint.
    FieldServer,
    Compare,
    Map,
    Learn,
    Vehicle,
    Base,
}

impl JobKind {
    pub(super) fn files(self) -> impl Iterator<Item = &'static str> {
        let own: &[_] = match self {
            Self::Run | Self::FieldServer => &[TRACKS, PATHS, MEAN, SD, P_ABOVE, ABOVE, MAP, PEAKS],
            Self::Compare => &[CASES, RUNS],
            Self::Map => &[MEAN, SD, P_ABOVE, ABOVE, MAP, PEAKS],
            Self::Learn => &[MODEL, SAMPLES, EVALUATIONS, SEARCH],
            Self::Vehicle | Self::Base => &[READINGS, MEAN, SD, P_ABOVE, ABOVE, MAP, PEAKS],
        };
        [SUMMARY, REPORT].into_iter().chain(self.state()).chain(own.iter().copied())
    }

    /// The file from which it resumes.
    pub(super) fn state(self) -> Option<&'static str> {
        match self {
            Self::FieldServer | Self::Learn => Some(CHECKPOINT),
            Self::Vehicle => Some(STATE),
            Self::Run | Self::Compare | Self::Map | Self::Base => None,
        }
    }

    pub(super) fn is_unfinished_in(self, folder: &Path) -> bool {
        self.state().is_some_and(|name| folder.join(name).exists()) && !folder.join(SUMMARY).exists()
    }

    /// Whether the folder holds a finished job of this kind that a larger budget could continue.
    pub(super) fn can_continue_in(self, folder: &Path) -> bool {
        self == Self::Learn && [SUMMARY, SEARCH].iter().all(|name| folder.join(name).exists())
    }

    /// The jobs whose results are in a folder, each told by a key that only it stores. A name alone would not do,
    /// since a `samples.csv` may be the user's own.
    pub(super) fn found_in(folder: &Path) -> Vec<Self> {
        let signs = [
            (Self::Run, SUMMARY, "digest"),
            (Self::FieldServer, CHECKPOINT, "seated"),
            (Self::Compare, SUMMARY, "cases"),
            (Self::Map, SUMMARY, "highest_reading"),
            (Self::Learn, SUMMARY, "species"),
            (Self::Learn, CHECKPOINT, "recipe"),
            (Self::Vehicle, STATE, "terms"),
            (Self::Base, SUMMARY, "vehicles"),
        ];
        let keys = |name| {
            serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(&fs::read(folder.join(name)).ok()?).ok()
        };
        let found =
            signs.into_iter().filter(|&(_, name, key)| keys(name).is_some_and(|keys| keys.contains_key(key)));
        found.map(|(kind, ..)| kind).collect()
    }
}
