//! The readings of one sensor in a MAVLink log.

use peakflock_telemetry::{Channel, LogRow, TelemetryLog};

use super::Log;
use crate::{Choice, Crs, Error, Faults, Result, Samples, Sensors, Timeline, listed, quoted, refuse};

impl Log {
    pub(crate) fn of_telemetry(log: &TelemetryLog, choice: &Choice) -> Result<Self> {
        let name = match &choice.variable {
            Some(name) => name.clone(),
            None => {
                let mut sensors = log.sensors();
                if sensors.is_empty() {
                    refuse!(
                        "the log has no named value or depth; pick a field with --variable, such as VFR_HUD.alt"
                    );
                }
                sensors.swap_remove(choice.variable_among(&sensors)?)
            }
        };
        let rows = log.rows(&name.parse::<Channel>().map_err(Error)?).map_err(Error)?;
        if rows.is_empty() {
            refuse!(
                "the log has no readings of {}; its sensors are: {}",
                quoted(&name),
                listed(log.sensors())
            );
        }
        if rows.iter().all(|row| row.degrees.is_none()) {
            refuse!(
                "none of the {} readings of {} has a position, since the log shows no GPS fix in a GPS_RAW_INT message",
                rows.len(),
                quoted(&name)
            );
        }
        let column = |cell: fn(&LogRow) -> f64| rows.iter().map(cell).collect::<Vec<_>>();
        let positions = [
            column(|row| row.degrees.map_or(f64::NAN, |at| at.x)),
            column(|row| row.degrees.map_or(f64::NAN, |at| at.y)),
        ];
        let timeline = Timeline { times: column(|row| row.unix_seconds), in_seconds: true, is_dated: true };
        let mut names = Vec::new();
        let of_row =
            rows.iter().map(|row| Sensors::index_of(&mut names, &row.system.to_string()) as u32).collect();
        let all = Samples {
            name,
            crs: Crs::LonLat,
            columns: ["lon", "lat", "time"].map(String::from).into(),
            sensors: (names.len() > 1).then_some(Sensors { names, of_row }),
            ..Samples::of(positions, column(|row| row.value), Some(timeline))
        };
        Ok(Self { all, depths: None, lines: None, faults: Faults::default() })
    }
}
