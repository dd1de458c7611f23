//! Peaks and tracks as GeoJSON: in longitude and latitude, as the standard asks, wherever the place on Earth is known.

use std::io::{self, Write};

use peakflock_core::{AgentId, Peak, Vec2};
use serde_json::{Value, json};

use crate::{Crs, Frame, frame::wrapped};

/// Writes a point for each named peak, given in the local frame. Its properties keep the file's own coordinates.
pub fn write_peaks(frame: &Frame, peaks: &[(&str, Peak)], file: impl Write) -> io::Result<()> {
    let feature = |&(name, peak): &(&str, Peak)| {
        let (own, (placed, _)) = (frame.to_file(peak.position()), on_earth(frame, &[peak.position()]));
        let properties = json!({"name": name, "value": peak.value, "x": own.x, "y": own.y});
        (properties, json!({"type": "Point", "coordinates": placed[0]}))
    };
    write_features(peaks.iter().map(feature), file)
}

/// Writes a line for each agent's positions, given in the local frame.
pub fn write_tracks(frame: &Frame, tracks: &[(AgentId, Vec<Vec2>)], file: impl Write) -> io::Result<()> {
    let feature = |(agent, track): &(AgentId, Vec<Vec2>)| {
        let (mut points, is_placed) = on_earth(frame, track);
        if let [only] = points[..] {
            points.push(only);
        }
        let geometry = match &if is_placed { cut_at_antimeridian(&points) } else { vec![points] }[..] {
            [line] => json!({"type": "LineString", "coordinates": line}),
            lines => json!({"type": "MultiLineString", "coordinates": lines}),
        };
        (json!({"agent": agent}), geometry)
    };
    write_features(tracks.iter().filter(|(_, track)| !track.is_empty()).map(feature), file)
}

/// Writes features one at a time, from their properties and geometries.
pub(super) fn write_features(
    features: impl Iterator<Item = (Value, Value)>,
    mut file: impl Write,
) -> io::Result<()> {
    write!(file, r#"{{"type":"FeatureCollection","features":["#)?;
    for (index, (properties, geometry)) in features.enumerate() {
        writeln!(file, "{}", if index > 0 { "," } else { "" })?;
        serde_json::to_writer(
            &mut file,
            &json!({"type": "Feature", "properties": properties, "geometry": geometry}),
        )?;
    }
    writeln!(file, "\n]}}")
}

/// The points in degrees if they can be converted, and otherwise in the file's coordinates; and which of the two.
fn on_earth(frame: &Frame, local: &[Vec2]) -> (Vec<Vec2>, bool) {
    let own: Vec<_> = local.iter().map(|&point| frame.to_file(point)).collect();
    in_degrees(frame.crs(), &own).map_or((own, false), |degrees| (degrees, true))
}

/// Longitudes from −180 to 180 and latitudes, if the points of this system have a place on Earth.
pub(super) fn in_degrees(crs: &Crs, points: &[Vec2]) -> Option<Vec<Vec2>> {
    let mut degrees = points.to_vec();
    crs.convert(&Crs::LonLat, &mut degrees).ok()?;
    Some(degrees.iter().map(|point| Vec2::new(wrapped(point.x, -180.0), point.y)).collect())
}

fn cut_at_antimeridian(points: &[Vec2]) -> Vec<Vec<Vec2>> {
    let (mut lines, mut line) = (Vec::new(), vec![points[0]]);
    for pair in points.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        if (to.x - from.x).abs() > 180.0 {
            let edge = 180_f64.copysign(from.x);
            let share = (edge - from.x).abs() / (to.x + 2.0 * edge - from.x).abs().max(f64::MIN_POSITIVE);
            let latitude = from.y + share * (to.y - from.y);
            line.push(Vec2::new(edge, latitude));
            lines.push(std::mem::replace(&mut line, vec![Vec2::new(-edge, latitude)]));
        }
        line.push(to);
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_is_cut_where_it_crosses_the_antimeridian() {
        let places = [[179.0, 0.0], [183.0, 1.0]].map(Vec2::from);
        let (frame, mut text) = (Frame::around(Crs::LonLat, places), Vec::new());
        write_tracks(&frame, &[(4, places.map(|place| frame.to_local(place)).to_vec())], &mut text).unwrap();
        let written: Value = serde_json::from_slice(&text).unwrap();
        let lines: [[Vec2; 2]; 2] =
            serde_json::from_value(written["features"][0]["geometry"]["coordinates"].clone()).unwrap();
        let expected = [[179.0, 0.0], [180.0, 0.25], [-180.0, 0.25], [-177.0, 1.0]].map(Vec2::from);
        assert!(
            lines
                .as_flattened()
                .iter()
                .zip(expected)
                .all(|(point, expected)| (point - expected).norm() < 1e-9)
        );
    }
}
