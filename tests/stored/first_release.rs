//! Files that the first release wrote, opened as they are. The network tests resume its field-server checkpoints.

use std::fs;

use serde_json::Value;

use crate::support::{stdout, stored, summary};

const VEHICLE: &str = "vehicle --id 0 --set sensor.noise_sd=0.05 --set model.grid=[9,9] --tick 0.02 --stale-after 0.5 \
     --set swarm.max_speed=2";
const DRIVER: &str =
    concat!("-- python3 ", env!("CARGO_MANIFEST_DIR"), "/../../tests/vehicles/scripted.py none");

/// The keys of `old`, at any depth, that `new` lacks.
fn lost_keys(old: &Value, new: &Value) -> Vec<String> {
    match old {
        Value::Object(keys) => {
            let lost = |(key, inner): (&String, _)| {
                new.get(key).map_or(vec![key.clone()], |new| lost_keys(inner, new))
            };
            keys.iter().flat_map(lost).collect()
        }
        Value::Array(items) => {
            items.iter().zip(new.as_array().unwrap()).flat_map(|(old, new)| lost_keys(old, new)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn summaries_and_tables_keep_every_key_and_column() {
    let folder = stored();
    let folder = folder.path();
    for (job, command) in [
        ("run", "run plain.toml --in-process --set ticks=3 --out new-run".to_owned()),
        ("compare", "compare plain.toml --strategies seek --seeds 2 --out new-compare".to_owned()),
        ("map", "map finished-run/tracks.csv --variable reading --out new-map".to_owned()),
        ("learn", "learn navigation.toml --in-process --out new-learn".to_owned()),
        ("vehicle", format!("{VEHICLE} --set ticks=30 --out new-vehicle {DRIVER}")),
    ] {
        stdout(folder, &command);
        for entry in fs::read_dir(folder.join(format!("finished-{job}"))).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let [old, new] =
                ["finished", "new"].map(|age| fs::read(folder.join(format!("{age}-{job}/{name}"))).unwrap());
            if name == "summary.json" {
                let [old, new] = [old, new].map(|json| serde_json::from_slice(&json).unwrap());
                assert_eq!(lost_keys(&old, &new), [""; 0], "{job}");
            } else if name.ends_with(".csv") {
                assert!(new.starts_with(old.split(|&byte| byte == b'\n').next().unwrap()), "{job}: {name}");
            }
        }
    }
}

#[test]
fn a_report_reopens_with_its_data() {
    let html = include_str!("v0.1/finished-run/report.html");
    let data =
        |html: &str| html.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0.to_owned();
    assert!(data(&peakflock_view::Page::reopen(html).unwrap().to_html()) == data(html));
}

#[test]
fn a_model_answers_as_it_did() {
    let folder = stored();
    let answers = stdout(folder.path(), "respond finished-learn/model.json observations.csv");
    let numbers = |table: &str| -> Vec<f64> {
        table.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect()
    };
    let expected = numbers(include_str!("v0.1/responses.csv"));
    assert_eq!(numbers(&answers).len(), expected.len());
    assert!(numbers(&answers).iter().zip(expected).all(|(new, old)| (new - old).abs() < 1e-12), "{answers}");
}

#[test]
fn an_unfinished_search_for_a_policy_resumes() {
    let folder = stored();
    let resumed = summary(
        folder.path(),
        "learn navigation.toml --in-process --set award.missions=200 --out unfinished-learn",
    );
    assert_eq!(resumed["resumed"], true);
}

#[test]
fn an_unfinished_flight_resumes_and_keeps_its_readings() {
    let folder = stored();
    stdout(folder.path(), &format!("{VEHICLE} --set ticks=100 --out unfinished-vehicle {DRIVER}"));
    let log = fs::read_to_string(folder.path().join("unfinished-vehicle/readings.csv")).unwrap();
    let later = log.strip_prefix(include_str!("v0.1/unfinished-vehicle/readings.csv")).unwrap();
    assert!(later.split(',').next().unwrap().parse::<u64>().unwrap() >= 20, "{later}");
}
