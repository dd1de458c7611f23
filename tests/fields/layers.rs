//! Readings at several depths.

use crate::{
    assert_close, assert_mentions, folder_with,
    support::{refusal, summary},
    survey::{HEADER, ROWS, Reading, assert_rows, log, read, read_level, refused},
};

/// Each place is read at every depth, give or take 2 cm. Only at the first is the value the survey's own.
fn layered(name: &str, depths: &[f64]) -> String {
    log(&format!("{HEADER},{name}"), |reading| {
        let line = |(layer, depth): (usize, &f64)| {
            let there = Reading { chl: reading.chl * (1 + layer) as f64, ..*reading };
            format!("{},{:.2}", there.line(), depth + 0.02 * (reading.row % 3) as f64 - 0.02)
        };
        depths.iter().enumerate().map(line).collect::<Vec<_>>().join("\n")
    })
}

#[test]
fn layers_are_not_mixed_and_a_level_picks_one() {
    for depths in [&[0.5, 4.0][..], &[2.0, 0.0, 1.0, 5.0, 20.0], &[0.1, 0.3], &[100.0, 110.0]] {
        let text = layered("Depth (m)", depths);
        assert_mentions(&refused(text.clone()), &["Depth (m)", "--level"]);
        let samples = read_level(text.clone(), Some(&depths[0].to_string())).unwrap();
        assert_rows(&samples, [1.0; 2], |_| true);
        assert_mentions(&read_level(text, Some("50")).err().unwrap(), &["no layer"]);
    }
    assert_eq!(read_level(layered("altitude", &[30.0, 60.0]), Some("60")).unwrap().values.len(), ROWS);
}

#[test]
fn every_command_takes_the_level() {
    let folder = folder_with(&[("log.csv", &layered("depth", &[0.5, 4.0]))]);
    assert_mentions(
        &summary(folder.path(), "inspect log.csv --variable chl")["notes"].to_string(),
        &["--level"],
    );
    assert_mentions(&refusal(folder.path(), "map log.csv --variable chl"), &["depth", "--level"]);
    assert_close(
        &summary(folder.path(), "map log.csv --variable chl --level 4")["estimate"]["value"],
        60.0,
        3.0,
    );
    let run = "run --in-process --set ticks=1 --field log.csv --variable chl --level 0.5";
    assert_close(&summary(folder.path(), run)["truth"]["value"], 30.0, 1.0);
}

#[test]
fn an_echo_sounders_depth_is_just_a_column() {
    // Three pings at each fix, over a slope and with waves.
    let text = log(&format!("{HEADER},depth"), |reading| {
        let depth = |wave| 2.0 + 3000.0 * (reading.lat - 55.1) + wave;
        [-0.2, 0.0, 0.3].map(|wave| format!("{},{}", reading.line(), depth(wave))).join("\n")
    });
    assert_eq!(read(text).values.len(), 3 * ROWS);
    let slope = log(&format!("{HEADER},depth"), |reading| {
        format!("{},{}", reading.line(), reading.row as f64 / 40.0)
    });
    assert_mentions(&read_level(slope, Some("3")).err().unwrap(), &["no effect"]);
}
