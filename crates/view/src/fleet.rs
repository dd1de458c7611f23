//! The page of a real mission, which has no true field: its vehicles over the map that they are making.

use peakflock_core::{AgentId, Maps, Peak, Vec2};
use serde::Serialize;

use crate::{Backdrop, Facts, Page, Table, backdrop::Spot, figure::Figure, survey};

pub struct Fleet<'a> {
    pub backdrop: &'a Backdrop,
    pub facts: Facts,
    pub vehicles: Table,
    /// Each vehicle whose position is known, and whether it is still heard.
    pub markers: Vec<(AgentId, Vec2, bool)>,
    pub maps: &'a Maps,
    pub readings: &'a [Peak],
    pub estimate: Option<Peak>,
    /// Whether the page should go on asking its server for news.
    pub is_live: bool,
}

impl Fleet<'_> {
    pub fn page(self) -> Page {
        #[derive(Serialize)]
        #[serde(tag = "kind", rename = "fleet")]
        struct Content {
            live: bool,
            vehicles: Table,
            markers: Vec<(AgentId, Spot, bool)>,
            figures: Vec<Figure>,
        }
        let Self { backdrop, maps, readings, estimate, .. } = self;
        let content = Content {
            live: self.is_live,
            vehicles: self.vehicles,
            markers: self
                .markers
                .iter()
                .map(|&(id, at, is_heard)| (id, backdrop.spot(at), is_heard))
                .collect(),
            figures: survey::figures(backdrop, maps, readings, estimate),
        };
        Page::new(&backdrop.title, &self.facts, content)
    }
}
