//! One boat's log, which the tests save in many ways.

use peakflock_core::Vec2;
use peakflock_geo::{Choice, Dataset, Samples, Source};

use crate::hill;

pub(crate) const ROWS: usize = 400;
pub(crate) const HEADER: &str = "time,lat,lon,chl";

/// Ten lanes of 400 m, with a reading every 4 s that lies between 5 and 31.
pub(crate) struct Reading {
    pub(crate) row: usize,
    /// From the midnight that starts 31 January 2024. The log runs on into February.
    pub(crate) seconds: usize,
    pub(crate) lat: f64,
    pub(crate) lon: f64,
    pub(crate) chl: f64,
}

impl Reading {
    pub(crate) fn at(row: usize) -> Self {
        let lane = row / 40;
        let along = if lane.is_multiple_of(2) { row % 40 } else { 39 - row % 40 };
        let place = Vec2::new(10.0 * along as f64, 30.0 * lane as f64);
        let chl = 5.0 + 25.0 * hill(place, [280.0, 180.0], 60.0) + (row * 37 % 50) as f64 / 100.0;
        let round = |value: f64, steps: f64| (value * steps).round() / steps;
        Self {
            row,
            seconds: 85_800 + 4 * row,
            lat: round(55.1 + place.y / 111_300.0, 1e7),
            lon: round(20.1 + place.x / 63_800.0, 1e7),
            chl: round(chl, 100.0),
        }
    }

    /// The time in a `form` whose `Y`, `M`, `D`, `h`, `m` and `s` stand for its parts.
    pub(crate) fn time(&self, form: &str) -> String {
        let (month, day) = if self.seconds < 86_400 { (1, 31) } else { (2, 1) };
        let part = |letter| match letter {
            'Y' => "2024".to_owned(),
            'M' => format!("{month:02}"),
            'D' => format!("{day:02}"),
            'h' => format!("{:02}", self.seconds / 3600 % 24),
            'm' => format!("{:02}", self.seconds / 60 % 60),
            's' => format!("{:02}", self.seconds % 60),
            other => other.to_string(),
        };
        form.chars().map(part).collect()
    }

    pub(crate) fn cells(&self) -> [String; 4] {
        [self.time("Y-M-D h:m:s"), self.lat.to_string(), self.lon.to_string(), format!("{:.2}", self.chl)]
    }

    pub(crate) fn line(&self) -> String {
        self.cells().join(",")
    }
}

pub(crate) fn log(header: &str, line: impl Fn(&Reading) -> String) -> String {
    (0..ROWS).fold(format!("{header}\n"), |text, row| text + &line(&Reading::at(row)) + "\n")
}

/// The clean log, with `text` in one column of some rows.
pub(crate) fn with_cell(column: usize, text: &str, is_changed: impl Fn(usize) -> bool) -> String {
    log(HEADER, |reading| {
        let mut cells = reading.cells();
        if is_changed(reading.row) {
            cells[column] = text.into();
        }
        cells.join(",")
    })
}

pub(crate) fn read_level(bytes: impl Into<Vec<u8>>, level: Option<&str>) -> Result<Samples, String> {
    let choice = Choice { variable: Some("chl".into()), level: level.map(Into::into), ..Choice::default() };
    match Dataset::from_bytes(bytes.into()).and_then(|dataset| dataset.choose(&choice)) {
        Ok(Source::Samples(samples)) => Ok(samples),
        Ok(Source::Grid(_)) => panic!("a log was read as a grid"),
        Err(error) => Err(error.to_string()),
    }
}

#[track_caller]
pub(crate) fn read(bytes: impl Into<Vec<u8>>) -> Samples {
    read_level(bytes, None).unwrap()
}

#[track_caller]
pub(crate) fn refused(bytes: impl Into<Vec<u8>>) -> String {
    read_level(bytes, None).err().expect("the log should be refused")
}

/// Asserts that the samples are exactly the rows that are kept, with the `signs` of their hemispheres.
#[track_caller]
pub(crate) fn assert_rows(samples: &Samples, signs: [f64; 2], is_kept: impl Fn(usize) -> bool) {
    let kept: Vec<_> = (0..ROWS).filter(|&row| is_kept(row)).map(Reading::at).collect();
    let context = format!("{:?}, {:?}", samples.columns, samples.notes);
    assert_eq!(samples.values, kept.iter().map(|reading| reading.chl).collect::<Vec<_>>(), "{context}");
    let times = samples.times.as_ref().unwrap_or_else(|| panic!("no time in {context}"));
    for (row, reading) in kept.iter().enumerate() {
        let place = Vec2::new(signs[0] * reading.lon, signs[1] * reading.lat);
        assert!((samples.positions[row] - place).norm() < 2e-6, "{:?} in {context}", samples.positions[row]);
        let elapsed = (reading.seconds - kept[0].seconds) as f64;
        assert!((times[row] - times[0] - elapsed).abs() < 0.01, "row {row} in {context}");
    }
}
