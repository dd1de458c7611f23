//! Readings at several depths.

use crate::{
    assert_close, assert_mentions, folder_with,
    support::{refusal, summary},
    survey::{HEADER, ROWS, Reading, assert_rows, log, read, read_level, refused},
    table,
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

/// A log of lanes that are `apart` metres from each other, with the depth that each lane has at each metre along it.
fn lanes(count: usize, length: usize, apart: f64, depth: impl Fn(usize, f64) -> f64) -> String {
    let row = |(lane, along): (usize, usize)| {
        let wave = 0.05 * (along as f64).sin();
        [along as f64, apart * lane as f64, depth(lane, along as f64) + wave, 1.0]
    };
    let places = (0..count).flat_map(|lane| (0..length).step_by(2).map(move |along| (lane, along)));
    table("x,y,depth,chl", places.map(row))
}

#[test]
fn layers_on_neighbouring_tracks_are_not_mixed() {
    for (count, length, apart) in
        [(2, 400, 10.0), (12, 100, 10.0), (24, 400, 10.0), (12, 400, 30.0), (30, 600, 8.0)]
    {
        for depths in [&[0.5, 4.0][..], &[1.0, 3.0, 5.0], &[2.0, 2.0, 10.0]] {
            // The sensor takes its first 20 m to dive from the surface.
            let depth = |lane: usize, along: f64| {
                depths[(lane + 1) % depths.len()] * if lane == 0 { (along / 20.0).min(1.0) } else { 1.0 }
            };
            let text = lanes(count, length, apart, depth);
            assert_mentions(&refused(text.clone()), &["neighbouring tracks", "--level"]);
            let layer = read_level(text, Some(&depths[1].to_string())).unwrap();
            assert!(layer.values.len() < count * length / 2, "{count} lanes at {depths:?}");
        }
    }
}

#[test]
fn the_bed_under_neighbouring_tracks_is_not_layers() {
    let beds: [fn(usize, f64) -> f64; 5] = [
        |lane, _| 2.0 + lane as f64,
        |lane, _| if (8..14).contains(&lane) { 12.0 } else { 3.0 },
        |_, along| if along < 130.0 { 3.0 } else { 9.0 },
        |lane, along| 10.0 + 4.0 * (along / 25.0).sin() * (lane as f64 / 2.5).cos(),
        |lane, along| (20.0 - (along - 200.0).hypot(10.0 * lane as f64 - 120.0) / 12.0).round(),
    ];
    for bed in beds {
        assert_eq!(read(lanes(24, 400, 10.0, bed)).values.len(), 24 * 200);
    }
}
