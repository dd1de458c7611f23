//! The stored form of a run. `assets/types.d.ts` describes the same data for the page.

use peakflock_core::{AgentId, Mode, Tick};
use serde::Serialize;

use crate::{
    Backdrop,
    backdrop::Spot,
    figure::{Figure, Source},
    image::Image,
};

#[derive(Serialize)]
#[serde(tag = "kind", rename = "run")]
pub(crate) struct Recording<'a> {
    pub(crate) setting: &'a Backdrop,
    pub(crate) ticks: Tick,
    pub(crate) range: f64,
    /// Whether the page should ask its server for more entries.
    pub(crate) live: bool,
    pub(crate) entries: &'a [Entry],
    pub(crate) answer: &'a [Figure],
}

#[derive(Serialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(crate) enum Entry {
    Frame(Frame),
    Truth {
        tick: Tick,
        field: Image,
    },
    Belief {
        tick: Tick,
        agent: AgentId,
        mean: Image,
        deviation: Image,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sources: Vec<Source>,
    },
}

#[derive(Serialize)]
pub(crate) struct Frame {
    pub(crate) tick: Tick,
    pub(crate) agents: Vec<Marker>,
    pub(crate) truth: Spot,
    pub(crate) estimate: Option<Spot>,
    pub(crate) regret: f32,
    /// The median over agents of the largest variance in their maps.
    pub(crate) variance: Option<f32>,
    /// Deliveries that the radio has been offered and has lost, since the start.
    pub(crate) packets: [u64; 2],
}

/// An agent's slot and position and then, if it is alive, its target, its estimated peak and its mode.
#[derive(Serialize)]
pub(crate) struct Marker(pub(crate) AgentId, pub(crate) Spot, pub(crate) Option<(Spot, Spot, Mode)>);
