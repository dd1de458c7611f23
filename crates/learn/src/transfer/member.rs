//! What the flock keeps about each species.

use serde::{Deserialize, Serialize};

use super::{Note, SAME_BASIN, Species, excursion::Excursion, geometry::gap};
use crate::trials::Point;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Member {
    /// Its place in the order of waking.
    pub(super) rank: usize,
    /// `None` while it is away on a turn.
    pub(super) species: Option<Species>,
    pub(super) note: Option<Note>,
    /// Its best when its neighbours were last told to look. They hear it only once there is one.
    pub(super) announced: Option<Point>,
    pub(super) spent: u64,
    /// Whether its first descent is over, or has had its share.
    pub(super) established: bool,
    pub(super) queued: bool,
    pub(super) review_due: bool,
    /// Turns in a row in which it could not afford its next step.
    pub(super) starved: u32,
    pub(super) rescues: u32,
    /// The excursion that it is on, and what it had spent before.
    pub(super) trip: Option<(Excursion, u64)>,
}

impl Member {
    /// The species, if it is free for an excursion. Under noise it never is.
    pub(super) fn idle(&self) -> Option<&Species> {
        self.species.as_ref().filter(|idle| !self.queued && idle.job.is_none() && !idle.is_noisy())
    }

    /// Makes its best known, if that is news, and says whether idle neighbours should take a look.
    pub(super) fn announce(&mut self) -> bool {
        let Some((species, Some(best))) = self.species.as_ref().map(|species| (species, &species.best))
        else {
            return false;
        };
        let first = self.announced.is_none();
        let worth_hearing = match species.is_noisy() {
            true => first,
            false => self.established && (species.job.is_none() || (first && species.has_moved())),
        };
        let news = worth_hearing
            && self.announced.as_ref().is_none_or(|old| gap(old, &best.point) > 0.5 * SAME_BASIN);
        if news {
            self.announced = Some(best.point.clone());
        }
        news
    }
}
