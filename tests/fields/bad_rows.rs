//! Markers are no data, and one bad row costs one row.

use crate::{
    assert_mentions,
    survey::{HEADER, ROWS, Reading, assert_rows, log, read, refused, with_cell},
};

const AS_WRITTEN: [f64; 2] = [1.0; 2];

#[test]
fn a_marker_is_skipped_and_counted() {
    let is_marked = |row| row % 40 == 5;
    for marker in
        "-999999 -7999 9999 999.9 -99 -888888 32767 6553.5 -127 -1 255 1e20 -9.99e-29 ERR".split(' ')
    {
        let samples = read(with_cell(3, marker, is_marked));
        assert_rows(&samples, AS_WRITTEN, |row| !is_marked(row));
        assert_eq!(samples.skipped, 10);
    }
    assert_eq!(read(with_cell(3, "9999", |row| row == 7)).skipped, 1);
    assert_eq!(read("# missing value: -0.5\n".to_owned() + &with_cell(3, "-0.5", |row| row == 7)).skipped, 1);
}

#[test]
fn a_real_spike_is_kept() {
    for (spike, rows) in [(480.3, 7..8), (3000.0, 7..8), (500.0, 7..30), (-3.5, 7..8)] {
        let samples = read(with_cell(3, &spike.to_string(), |row| rows.contains(&row)));
        assert_eq!((samples.skipped, samples.values[7]), (0, spike));
    }
    // The edge of a grid recurs, and may be its only negative coordinate.
    let cells =
        (0..400).map(|cell| format!("{},{},1\n", f64::from(cell % 20) * 1.5 - 1.0, cell / 20 * 100 - 100));
    assert_eq!(read(format!("x,y,chl\n{}", cells.collect::<String>())).skipped, 0);
    // Among values of its own size, it is one of them.
    assert_eq!(read("x,y,chl\n0,0,300\n1,0,999\n0,1,800\n").highest().value, 999.0);
}

#[test]
fn a_value_beyond_a_detection_limit_is_used() {
    for (cell, value) in [("<4.8", 4.8), ("< 4.8", 4.8), (">50", 50.0), ("BDL", 5.0), ("<LOD", 5.0)] {
        let samples = read(with_cell(3, cell, |row| row % 2 == 1));
        assert_eq!((samples.skipped, samples.values[1]), (0, value), "{cell}");
    }
}

#[test]
fn a_wild_fix_or_time_is_skipped_with_its_line() {
    let fixes = ["0", "25", "55.4", "55.11", "-55.1", "551"].map(|latitude| (1, latitude));
    for (column, cell) in fixes.into_iter().chain([(0, "2080-01-06 00:00:00"), (0, "0000-00-00 00:00:00")]) {
        let samples = read(with_cell(column, cell, |row| row == 200));
        assert_rows(&samples, AS_WRITTEN, |row| row != 200);
        assert_mentions(&samples.notes.concat(), &["line 202"]);
    }
}

#[test]
fn another_site_is_no_wild_fix() {
    let moved =
        |reading: &Reading| Reading { lat: reading.lat + f64::from(reading.row >= 370) / 10.0, ..*reading };
    assert_eq!(read(log(HEADER, |reading| moved(reading).line())).skipped, 0);
    let sites = (0..30).map(|site| format!("{},{},1\n", site * 37 % 100, site * 61 % 100));
    assert_eq!(read(format!("x,y,chl\n{}600,500,2\n", sites.collect::<String>())).skipped, 0);
}

#[test]
fn words_before_the_first_fix_are_skipped_however_many() {
    let samples = read(with_cell(1, "No Data", |row| row < 100));
    assert_rows(&samples, AS_WRITTEN, |row| row >= 100);
    assert_mentions(&samples.notes.concat(), &["line 2, column lat: \"No Data\""]);
}

#[test]
fn a_line_cut_anywhere_costs_that_line() {
    for quotes in ["", "\""] {
        let line = |reading: &Reading| {
            format!("{quotes}{}{quotes},{},12.5", reading.cells()[0], reading.cells()[1..].join(","))
        };
        for kept in 2..line(&Reading::at(200)).len() - 5 {
            let cut = |reading: &Reading| {
                line(reading)[..if reading.row == 200 { kept } else { line(reading).len() }].to_owned()
            };
            let text = log(&format!("{HEADER},volts"), cut);
            assert_rows(&read(text.clone()), AS_WRITTEN, |row| row != 200);
            assert_mentions(&read(text.clone()).notes.concat(), &["line 202"]);

            let end = text.match_indices('\n').nth(201).unwrap().0;
            assert_rows(&read(&text[..end]), AS_WRITTEN, |row| row < 200);
            let run_together = read([&text[..end], &text[end + 1..]].concat());
            assert_rows(&run_together, AS_WRITTEN, |row| ![200, 201].contains(&row));
        }
    }
    let text = log(HEADER, Reading::line);
    assert_rows(&read(&text[..text.len() - 4]), AS_WRITTEN, |row| row < ROWS - 1);
}

#[test]
fn common_bad_rows_are_refused() {
    assert_mentions(
        &refused(with_cell(3, "high", |row| row % 4 == 0)),
        &["100 of 400", "line 2, column chl"],
    );
    let clean = log(HEADER, Reading::line);
    assert_mentions(
        &refused(clean.clone() + &clean.replacen("lat,lon", "lon,lat", 1)),
        &["line 402", "header"],
    );
}
