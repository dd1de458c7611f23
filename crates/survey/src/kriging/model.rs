//! What kriging learnt, for people and for the summary.

use serde::Serialize;

use super::{extent::Extent, kernel::Layer, process::Process, warp::Warp};

/// In the readings' own units. Under a logarithm, the standard deviations are those of the logarithm.
#[derive(Clone, Debug, Serialize)]
pub struct KrigingModel {
    /// The broader layer, or the only one.
    #[serde(flatten)]
    pub broad: LayerModel,
    pub fine: Option<LayerModel>,
    pub changes_too_fast: bool,
    pub noise_sd: f64,
    /// If set, the process models ln(value − this).
    pub log_floor: Option<f64>,
    /// The factor by which intervals were widened, so that they hold 95% of readings like those held out.
    pub widening: f64,
    /// The sensors' lag that was undone, in the unit of the times, or in rows if there are none.
    pub lag: f64,
    /// What was taken off each sensor's readings. Empty if they agree.
    pub offsets: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct LayerModel {
    /// `matern` or `gaussian`.
    pub kernel: &'static str,
    /// Matérn's ν.
    pub smoothness: Option<f64>,
    /// Along the direction in which the layer is smoothest, and across it.
    pub length_scales: [f64; 2],
    /// That direction, in degrees from the x axis towards the y axis.
    pub direction: f64,
    /// `None` if the layer is mapped as unchanging.
    pub time_scale: Option<f64>,
    pub field_sd: f64,
}

impl KrigingModel {
    /// With nothing widened or corrected.
    pub(super) fn of(extent: &Extent, warp: &Warp, process: &Process) -> Self {
        let sd = |share: f64| (share * process.variance).sqrt() * warp.sd;
        let layer = |Layer { variance, length, smoothness, stretch: [a, b], pace }| LayerModel {
            kernel: if smoothness.is_finite() { "matern" } else { "gaussian" },
            smoothness: smoothness.is_finite().then_some(smoothness),
            length_scales: [1.0, -1.0].map(|sign| length * extent.size * (sign * a.hypot(b)).exp()),
            direction: (0.0 - b).atan2(0.0 - a).to_degrees() / 2.0,
            time_scale: (pace > 0.0).then(|| extent.duration / pace),
            field_sd: sd(variance),
        };
        Self {
            broad: layer(process.kernel.broad),
            fine: process.kernel.fine.map(layer),
            changes_too_fast: false,
            noise_sd: sd(process.kernel.noise),
            log_floor: warp.floor,
            widening: 1.0,
            lag: 0.0,
            offsets: Vec::new(),
        }
    }
}
