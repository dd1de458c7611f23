//! The fence and the no-go zones of a job.

use std::path::{Path, PathBuf};

use peakflock_core::{Bounds, Zone};

use super::{
    formats,
    outlines::{Outlines, Purpose},
};
use crate::{Crs, Frame, Result, frame::extent, refuse};

/// Unlike other errors, those of this type name their file.
pub struct Limits(Vec<(PathBuf, Outlines)>);

impl Limits {
    /// Reads the files, for a map in `crs`. With none, the map takes the fence's system, or else is plain.
    pub fn open(fence: Option<&Path>, no_go: Option<&Path>, crs: Option<&Crs>) -> Result<Self> {
        let mut files: Vec<(PathBuf, Outlines)> = Vec::new();
        for (path, purpose) in [(fence, Purpose::Fence), (no_go, Purpose::NoGo)] {
            let Some(path) = path else { continue };
            let read = || {
                let first = files.first().map(|(_, first)| first);
                let outlines =
                    Outlines::new(formats::read(path)?, purpose, crs.or(first.map(|first| &first.crs)))?;
                let is_rival = |first: &Outlines| !first.placed.is_empty() && first.placed != outlines.placed;
                if !outlines.placed.is_empty() && first.is_some_and(is_rival) {
                    refuse!("the plan has a fence of its own besides region.fence; keep only one of the two");
                }
                Ok(outlines)
            };
            files.push((path.to_owned(), read().map_err(|error| error.at(path.display()))?));
        }
        let limits = Self(files);
        if crs.is_none() && limits.fenced().is_none() {
            Self::open(fence, no_go, Some(&Crs::Plain))
        } else {
            Ok(limits)
        }
    }

    fn fenced(&self) -> Option<&(PathBuf, Outlines)> {
        self.0.iter().find(|(_, outlines)| !outlines.placed.is_empty())
    }

    /// The rectangle around the fence, in the map's coordinates. Its longitudes rise without a break.
    pub fn bounds(&self) -> Option<Bounds> {
        self.fenced().and_then(|(_, fence)| extent(&fence.crs, &fence.placed))
    }

    /// The frame that suits the fence alone.
    pub fn frame(&self) -> Option<Frame> {
        self.fenced().map(|(_, fence)| Frame::around(fence.crs.clone(), fence.placed.iter().copied()))
    }

    /// The union of the fence's polygons, in the local frame.
    pub fn fence(&self, frame: &Frame) -> Result<Vec<Zone>> {
        let Some((path, outlines)) = self.fenced() else { return Ok(Vec::new()) };
        outlines.fence(frame).map_err(|error| error.at(path.display()))
    }

    /// The no-go zones, which must have a bearing on the job's `area`. Both are in the local frame.
    pub fn no_go(&self, frame: &Frame, area: Bounds) -> Result<Vec<Zone>> {
        let of_file = |(path, outlines): &(PathBuf, Outlines)| {
            outlines.no_go(frame, area).map_err(|error| error.at(path.display()))
        };
        Ok(self.0.iter().map(of_file).collect::<Result<Vec<_>>>()?.concat())
    }
}
