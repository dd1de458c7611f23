//! Where among an autopilot's messages a sensor's readings are.

use std::{fmt, str::FromStr};

use mavlink::Message;
use serde_json::Value;

use crate::dialect::MavMessage;

const LONGEST_NAME_BYTES: usize = 10;

/// `NAME` for a `NAMED_VALUE_FLOAT`, `MESSAGE.field`, or `MESSAGE[ID].field` for one of several sensors of a kind.
/// Letter case does not matter.
#[derive(Clone, Debug)]
pub struct Channel {
    text: String,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Named,
    Field { message: u32, field: String, wanted_id: Option<u64>, seen_id: Option<u64> },
}

impl Channel {
    /// The message that an autopilot must be asked to stream, if any.
    pub fn message_id(&self) -> Option<u32> {
        match self.source {
            Source::Named => None,
            Source::Field { message, .. } => Some(message),
        }
    }

    /// The reading in a message, if it holds one that the sensor stands by. Fails on one from a second sensor.
    pub fn read(&mut self, message: &MavMessage) -> Result<Option<f64>, String> {
        let value = match (&mut self.source, message) {
            (Source::Named, MavMessage::NAMED_VALUE_FLOAT(named)) => named
                .name
                .to_str()
                .is_ok_and(|name| name.eq_ignore_ascii_case(&self.text))
                .then_some(named.value.into()),
            (Source::Field { message: own, field, wanted_id, seen_id }, _)
                if *own == message.message_id() =>
            {
                let fields = fields_of(message);
                let id = fields["id"].as_u64();
                if wanted_id.is_some() && id != *wanted_id {
                    return Ok(None);
                }
                if let Some(id) = id.filter(|id| *seen_id.get_or_insert(*id) != *id) {
                    let name = message.message_name();
                    return Err(format!(
                        "{name} comes from several sensors; pick one, such as {name}[{id}].{field}"
                    ));
                }
                fields[field.as_str()].as_f64().filter(|_| is_valid(message))
            }
            _ => None,
        };
        Ok(value.filter(|value: &f64| value.is_finite()))
    }
}

/// A rangefinder that has lost the bottom goes on sending.
fn is_valid(message: &MavMessage) -> bool {
    match message {
        MavMessage::WATER_DEPTH(depth) => depth.healthy != 0,
        MavMessage::DISTANCE_SENSOR(range) => {
            let is_in_range = (range.min_distance..=range.max_distance).contains(&range.current_distance);
            (is_in_range || range.max_distance == 0) && range.signal_quality != 1
        }
        _ => true,
    }
}

/// The channel in a message that is usually a sensor's, for suggesting.
pub fn sensor_in(message: &MavMessage) -> Option<&str> {
    match message {
        MavMessage::NAMED_VALUE_FLOAT(named) => named.name.to_str().ok(),
        MavMessage::WATER_DEPTH(_) => Some("WATER_DEPTH.distance"),
        MavMessage::DISTANCE_SENSOR(_) => Some("DISTANCE_SENSOR.current_distance"),
        MavMessage::RANGEFINDER(_) => Some("RANGEFINDER.distance"),
        _ => None,
    }
}

fn fields_of(message: &MavMessage) -> Value {
    serde_json::to_value(message).unwrap_or_default()
}

impl FromStr for Channel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (head, field) = text.split_once('.').unwrap_or(("", ""));
        let (name, id) = head.strip_suffix(']').and_then(|head| head.split_once('[')).unzip();
        let name = name.unwrap_or(head).to_uppercase();
        let Some(blank) =
            MavMessage::message_id_from_name(&name).and_then(MavMessage::default_message_from_id)
        else {
            return match text.len() {
                1..=LONGEST_NAME_BYTES => Ok(Self { text: text.to_owned(), source: Source::Named }),
                _ => Err(format!(
                    "{text:?} is neither a named value, of at most {LONGEST_NAME_BYTES} letters, nor a field of a \
                     known message, such as WATER_DEPTH.distance"
                )),
            };
        };
        let fields = fields_of(&blank);
        let numbers = fields.as_object().into_iter().flatten().filter(|(_, value)| value.is_number());
        let numbers: Vec<_> = numbers.map(|(key, _)| key.as_str()).collect();
        let Some(&field) = numbers.iter().find(|known| known.eq_ignore_ascii_case(field)) else {
            return Err(format!("{name} has no number called {field:?}; it has {}", numbers.join(", ")));
        };
        let wanted_id = id.map(|id| {
            id.parse()
                .ok()
                .filter(|_| numbers.contains(&"id"))
                .ok_or(format!("{name} has no sensor with the id {id:?}"))
        });
        let source = Source::Field {
            message: blank.message_id(),
            field: field.to_owned(),
            wanted_id: wanted_id.transpose()?,
            seen_id: None,
        };
        Ok(Self { text: text.to_owned(), source })
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::{DISTANCE_SENSOR_DATA, NAMED_VALUE_FLOAT_DATA, WATER_DEPTH_DATA};

    fn named(name: &str, value: f32) -> MavMessage {
        let mut bytes = [0; 10];
        bytes[..name.len()].copy_from_slice(name.as_bytes());
        MavMessage::NAMED_VALUE_FLOAT(NAMED_VALUE_FLOAT_DATA { time_boot_ms: 0, value, name: bytes.into() })
    }

    fn depth(id: u8, healthy: u8) -> MavMessage {
        MavMessage::WATER_DEPTH(WATER_DEPTH_DATA { id, healthy, distance: 4.5, ..Default::default() })
    }

    fn range(current_distance: u16) -> MavMessage {
        let limits = DISTANCE_SENSOR_DATA { min_distance: 20, max_distance: 900, ..Default::default() };
        MavMessage::DISTANCE_SENSOR(DISTANCE_SENSOR_DATA { current_distance, ..limits })
    }

    #[test]
    fn only_the_named_sensors_good_readings_are_read() {
        for (channel, message, reading) in [
            ("chl", named("CHL", 2.5), Some(2.5)),
            ("CHL", named("CHL2", 2.5), None),
            ("CHL", named("CHL", f32::NAN), None),
            ("TURBIDITY1", named("TURBIDITY1", -1.0), Some(-1.0)),
            ("PM2.5", named("PM2.5", 7.0), Some(7.0)),
            ("water_depth.Distance", depth(0, 1), Some(4.5)),
            ("WATER_DEPTH.distance", depth(0, 0), None),
            ("WATER_DEPTH[1].distance", depth(0, 1), None),
            ("WATER_DEPTH[1].distance", depth(1, 1), Some(4.5)),
            ("DISTANCE_SENSOR.current_distance", range(450), Some(450.0)),
            ("DISTANCE_SENSOR.current_distance", range(901), None),
        ] {
            assert_eq!(channel.parse::<Channel>().unwrap().read(&message), Ok(reading), "{channel}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused_with_the_cause() {
        for (channel, cause) in [
            ("CHLOROPHYLL", "at most 10 letters"),
            ("WATER_DEEP.distance", "known message"),
            ("WATER_DEPTH.depth", "distance, temperature"),
            ("VFR_HUD[2].alt", "no sensor with the id"),
        ] {
            assert!(channel.parse::<Channel>().unwrap_err().contains(cause), "{channel}");
        }
        let mut channel: Channel = "WATER_DEPTH.distance".parse().unwrap();
        assert_eq!(channel.read(&depth(0, 1)), Ok(Some(4.5)));
        assert!(channel.read(&depth(3, 1)).unwrap_err().contains("WATER_DEPTH[3].distance"));
    }
}
