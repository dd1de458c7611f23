//! A damaged file is read or refused, and never causes a panic.

use peakflock_core::random::stream;
use peakflock_geo::{Choice, Dataset, Limits, Source};
use rand::RngExt;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fields/fixtures");
const TEXTS: [&str; 5] = [
    "<kml><Polygon><coordinates>1,1,0 2,1,0 2,2,0</coordinates></Polygon>\
     <Polygon><coordinates>2,1 3,1 2,2 2,1</coordinates></Polygon></kml>",
    r#"{"fileType": "Plan", "geoFence": {"circles": [{"inclusion": true, "circle": {"center": [1, 2], "radius": 9}}]}}"#,
    "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 60\ncellsize 0.01\nNODATA_value 0\n1 9 2\n3 4 0\n",
    "Survey\nDate;Time;Lat;Lon;oxygen\n1/2/24;9:05 PM;52°07'N;4,5;1\n\
     1/2/24;9:06+01:00;52,2;4,6;2\n1/2/24;9:07;52,3;4,7;3\n",
    r#"{"type": "Polygon", "coordinates": [[[179, 1], [-179, 1], [-179, 2], [179, 1]]]}"#,
];

/// Whether the bytes are usable as a field or as a fence.
fn is_usable(bytes: Vec<u8>, variable: Option<&str>) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    let limits = Limits::open(Some(file.path()), None, None);
    let is_fence = limits.and_then(|limits| limits.fence(&limits.frame().unwrap_or_default())).is_ok();
    let choice = Choice { variable: variable.map(Into::into), ..Choice::default() };
    match Dataset::from_bytes(bytes).and_then(|dataset| dataset.choose(&choice)) {
        Ok(Source::Grid(stack)) => stack.field(variable.map(|_| "0.5"), None).is_ok(),
        Ok(Source::Samples(samples)) => samples.as_grid().is_none(),
        Err(_) => is_fence,
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    let read = |name| std::fs::read(format!("{FIXTURES}/{name}")).unwrap();
    let binary = ["utm.tif", "masked.tif", "north-first.nc", "curved.nc", "track.nc", "zone.zip", "log.xlsx"]
        .map(|name| (read(name), None));
    let files = binary
        .into_iter()
        .chain([(read("lake.nc"), Some("oxygen"))])
        .chain(TEXTS.map(|text| (text.into(), None)));
    let mut random = stream(1, "damage", &[]);
    for (bytes, variable) in files {
        assert!(is_usable(bytes.clone(), variable));
        // An archive has headers throughout.
        let header = if bytes.starts_with(b"PK") { bytes.len() } else { bytes.len().min(700) };
        let mut refused = 0;
        for _ in 0..400 {
            let mut damaged = bytes.clone();
            for _ in 0..random.random_range(1..4) {
                let byte = if random.random() {
                    random.random()
                } else {
                    bytes[random.random_range(0..bytes.len())]
                };
                damaged[random.random_range(0..header)] = byte;
            }
            refused += usize::from(!is_usable(damaged, variable));
        }
        assert!(refused > 20, "{}", bytes[..60].escape_ascii());
    }
}

#[test]
fn what_a_fuzzer_found_is_refused() {
    let texts = [r#"{"type": "Polygon", "coordinates": [[[0, 0], [1e200, 0], [0, 900], [0, 0]]]}"#];
    for text in texts {
        assert!(!is_usable(text.into(), None), "{text}");
    }
}
