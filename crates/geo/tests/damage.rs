//! A damaged file is read or refused, and never causes a panic.

use peakflock_core::random::stream;
use peakflock_geo::{Choice, Dataset, Outlines, Source};
use rand::RngExt;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fields/fixtures");
const TEXTS: [&str; 3] = [
    "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 60\ncellsize 0.01\nNODATA_value 0\n1 9 2\n3 4 0\n",
    "Survey\nDate;Time;Lat;Lon;oxygen\n1/2/24;9:05 PM;52°07'N;4,5;1\n\
     1/2/24;9:06+01:00;52,2;4,6;2\n1/2/24;9:07;52,3;4,7;3\n",
    r#"{"type": "Polygon", "coordinates": [[[179, 1], [-179, 1], [-179, 2], [179, 1]]]}"#,
];

/// Whether the bytes are usable as a field or as a fence.
fn is_usable(bytes: Vec<u8>, variable: Option<&str>) -> bool {
    let is_fence = Outlines::read(&bytes[..], None).map(|fence| fence.zones(&fence.frame())).is_ok();
    let choice = Choice { variable: variable.map(Into::into), ..Choice::default() };
    match Dataset::from_bytes(bytes).and_then(|dataset| dataset.choose(&choice)) {
        Ok(Source::Grid(stack)) => stack.field(Some("0.5"), None).is_ok(),
        Ok(Source::Samples(samples)) => samples.as_grid().is_none(),
        Err(_) => is_fence,
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    let read = |name| std::fs::read(format!("{FIXTURES}/{name}")).unwrap();
    let binary = ["utm.tif", "masked.tif", "north-first.nc", "curved.nc"].map(|name| (read(name), None));
    let files = binary
        .into_iter()
        .chain([(read("lake.nc"), Some("oxygen"))])
        .chain(TEXTS.map(|text| (text.into(), None)));
    let mut random = stream(1, "damage", &[]);
    for (bytes, variable) in files {
        assert!(is_usable(bytes.clone(), variable));
        let mut refused = 0;
        for _ in 0..400 {
            let mut damaged = bytes.clone();
            for _ in 0..random.random_range(1..4) {
                let byte = if random.random() {
                    random.random()
                } else {
                    bytes[random.random_range(0..bytes.len())]
                };
                damaged[random.random_range(0..bytes.len().min(700))] = byte;
            }
            refused += usize::from(!is_usable(damaged, variable));
        }
        assert!(refused > 20);
    }
}
