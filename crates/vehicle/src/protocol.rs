//! The lines of JSON that pass between an agent and its driver.

use peakflock_core::{Report, Vec2};
use peakflock_geo::Frame;
use serde_json::{Map, Value, json};

use crate::{Fix, News, Order, Reading};

/// The keys of a position, in lines and in the log of readings.
pub fn axes(frame: &Frame) -> [&'static str; 2] {
    if frame.is_lon_lat() { ["lon", "lat"] } else { ["x", "y"] }
}

/// What a line tells: a fix or the lack of one, a reading with its own time or position, or both.
pub(crate) fn read_line(line: &[u8], frame: &Frame) -> Result<Vec<News>, String> {
    let fields: Map<String, Value> =
        serde_json::from_slice(line).map_err(|error| format!("it is not a JSON object: {error}"))?;
    let (value, position, stamp) = read_fields(&fields, frame)?;
    let mut news = Vec::from_iter(match position {
        Some(Some(position)) => Some(News::Fix(Fix { position, value, stamp })),
        Some(None) => Some(News::NoPosition),
        None if fields.contains_key("value") || fields.contains_key("reading") => {
            value.map(|value| News::Reading(Reading { value, position: None, stamp }))
        }
        None => return Err(lacks_axes(frame)),
    });
    if let Some(Value::Object(fields)) = fields.get("reading") {
        let (value, position, stamp) = read_fields(fields, frame)?;
        news.extend(value.map(|value| News::Reading(Reading { value, position: position.flatten(), stamp })));
    }
    Ok(news)
}

/// The value, the position and the time. A position is absent if its keys are, and empty if they are null.
type Fields = (Option<f64>, Option<Option<Vec2>>, Option<f64>);

fn read_fields(fields: &Map<String, Value>, frame: &Frame) -> Result<Fields, String> {
    let number = |key: &str| match fields.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(value) => value.as_f64().map(Some).ok_or_else(|| format!("\"{key}\" is not a number")),
    };
    let [x, y] = axes(frame);
    let has_axes = fields.contains_key(x) && fields.contains_key(y);
    if !has_axes && ["x", "y", "lon", "lat"].iter().any(|&key| fields.contains_key(key)) {
        return Err(lacks_axes(frame));
    }
    let position = number(x)?.zip(number(y)?);
    if let Some((x, y)) = position.filter(|(x, y)| frame.is_lon_lat() && (x.abs() > 360.0 || y.abs() > 90.0))
    {
        return Err(format!("longitude {x}, latitude {y} is not on the globe"));
    }
    let position = position.map(|(x, y)| frame.to_local(Vec2::new(x, y)));
    Ok((number("value")?, has_axes.then_some(position), number("time")?))
}

fn lacks_axes(frame: &Frame) -> String {
    let [x, y] = axes(frame);
    let region = if frame.is_lon_lat() { "is" } else { "is not" };
    format!("it needs \"{x}\" and \"{y}\", since the region {region} in longitude and latitude")
}

pub(crate) fn write_order(order: Order, report: Option<&Report>, frame: &Frame) -> String {
    let [x, y] = axes(frame);
    let mut line = match order {
        Order::Move { velocity, waypoint, seconds } => {
            let waypoint = frame.to_file(waypoint);
            let waypoint = json!({ x: waypoint.x, y: waypoint.y });
            json!({ "stop": false, "velocity": velocity, "waypoint": waypoint, "valid_for": seconds })
        }
        Order::Stop(reason) => {
            json!({ "stop": true, "velocity": [0.0, 0.0], "waypoint": null, "reason": reason })
        }
    };
    if let Some(Report { estimate, confidence, .. }) = report {
        let place = frame.to_file(estimate.position());
        line["estimate"] =
            json!({ x: place.x, y: place.y, "value": estimate.value, "confidence": confidence });
    }
    line.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_or_refused_with_the_cause() {
        let read = |line: &str| read_line(line.as_bytes(), &Frame::default());
        let fix = Fix { position: Vec2::new(1.0, 2.5), value: Some(-3.0), stamp: None };
        assert_eq!(
            read("{\"y\": 2.5, \"x\": 1, \"value\": -3, \"battery\": \"low\"}\r\n"),
            Ok(vec![News::Fix(fix)])
        );
        assert_eq!(read(r#"{"x": null, "y": null}"#), Ok(vec![News::NoPosition]));
        let late = |position| News::Reading(Reading { value: 4.0, position, stamp: Some(9.0) });
        assert_eq!(read(r#"{"value": 4, "time": 9}"#), Ok(vec![late(None)]));
        assert_eq!(
            read(r#"{"x": 1, "y": 2.5, "value": -3, "reading": {"value": 4, "time": 9, "x": 0, "y": 0}}"#),
            Ok(vec![News::Fix(fix), late(Some(Vec2::zeros()))])
        );
        for (line, cause) in [
            ("ready", "not a JSON object"),
            ("[1, 2]", "not a JSON object"),
            (r#"{"x": 1, "y": 2, "value": "3"}"#, "\"value\" is not a number"),
            (r#"{"battery": 1}"#, "needs \"x\" and \"y\""),
            (r#"{"lon": 1, "lat": 2, "value": 3}"#, "needs \"x\" and \"y\""),
        ] {
            assert!(read(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
