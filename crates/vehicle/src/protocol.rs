//! The lines of JSON that pass between an agent and its driver.

use peakflock_core::Vec2;
use peakflock_geo::Frame;
use serde_json::{Map, Value, json};

use crate::{Fix, Order};

/// The keys of a position, in lines and in the log of readings.
pub fn axes(frame: &Frame) -> [&'static str; 2] {
    if frame.is_lon_lat() { ["lon", "lat"] } else { ["x", "y"] }
}

/// The fix in a line, or `None` if the driver says that it has no position.
pub(crate) fn read_fix(line: &[u8], frame: &Frame) -> Result<Option<Fix>, String> {
    let fields: Map<String, Value> =
        serde_json::from_slice(line).map_err(|error| format!("it is not a JSON object: {error}"))?;
    let number = |key: &str| match fields.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(value) => value.as_f64().map(Some).ok_or_else(|| format!("\"{key}\" is not a number")),
    };
    let [x, y] = axes(frame);
    if !(fields.contains_key(x) && fields.contains_key(y)) {
        let region = if frame.is_lon_lat() { "is" } else { "is not" };
        return Err(format!(
            "it needs \"{x}\" and \"{y}\", since the region {region} in longitude and latitude"
        ));
    }
    let value = number("value")?;
    let stamp = number("time")?;
    let Some((x, y)) = number(x)?.zip(number(y)?) else { return Ok(None) };
    if frame.is_lon_lat() && (x.abs() > 360.0 || y.abs() > 90.0) {
        return Err(format!("longitude {x}, latitude {y} is not on the globe"));
    }
    Ok(Some(Fix { position: frame.to_local(Vec2::new(x, y)), value, stamp }))
}

pub(crate) fn write_order(order: Order, frame: &Frame) -> String {
    match order {
        Order::Move { velocity, waypoint, seconds } => {
            let [x, y] = axes(frame);
            let waypoint = frame.to_file(waypoint);
            let waypoint = json!({ x: waypoint.x, y: waypoint.y });
            json!({ "stop": false, "velocity": velocity, "waypoint": waypoint, "valid_for": seconds })
        }
        Order::Stop(reason) => {
            json!({ "stop": true, "velocity": [0.0, 0.0], "waypoint": null, "reason": reason })
        }
    }
    .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_or_refused_with_the_cause() {
        let read = |line: &str| read_fix(line.as_bytes(), &Frame::default());
        let fix = Fix { position: Vec2::new(1.0, 2.5), value: Some(-3.0), stamp: None };
        assert_eq!(read("{\"y\": 2.5, \"x\": 1, \"value\": -3, \"battery\": \"low\"}\r\n"), Ok(Some(fix)));
        assert_eq!(read(r#"{"x": null, "y": null}"#), Ok(None));
        for (line, cause) in [
            ("ready", "not a JSON object"),
            ("[1, 2]", "not a JSON object"),
            (r#"{"x": 1, "y": 2, "value": "3"}"#, "\"value\" is not a number"),
            (r#"{"lon": 1, "lat": 2}"#, "needs \"x\" and \"y\""),
        ] {
            assert!(read(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
