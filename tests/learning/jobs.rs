//! One job from start to end: its names and points, its log, its one award, and going on with it.

use std::{fs, path::Path};

use peakflock_core::random::stream;
use rand::RngExt;
use tempfile::TempDir;

use crate::{
    read, rig, rows,
    support::{peakflock, refusal, stdout, summary},
};

/// A folder with `problem.toml`, whose award is this Python `expression` in `o` and `r`.
fn problem(expression: &str, settings: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let script = format!(
        "import json, sys\nfor line in sys.stdin:\n    request = json.loads(line)\n    o = request['observation']\n    \
         print(json.dumps({{'awards': [{expression} for r in request['responses']]}}), flush=True)\n"
    );
    fs::write(folder.path().join("award.py"), script).unwrap();
    fs::write(
        folder.path().join("problem.toml"),
        format!("award.command = ['python3', '-S', 'award.py']\n{settings}"),
    )
    .unwrap();
    folder
}

const PLANTS: &str = "award.minimise = true\n\
    observation = { points = 'plants.csv', names = ['mass', 'wind, m/s'] }\n\
    response = { bounds = [[0.01, 100], [1, 30]], names = ['<kp>', 'taps'], scales = ['log', 'integer'] }\n\
    search.budget = 1500";

#[test]
fn names_scales_and_a_users_own_points_reach_every_table() {
    let folder = problem("1 + (r[0] / o[0] - 1) ** 2 + (r[1] - 4 - o[1]) ** 2", PLANTS);
    let folder = folder.path();
    let plants = (0..12).map(|k| format!("p{k};{};{},5\r\n", k % 4 * 3, 1 + k / 4));
    let table =
        format!("\u{feff}plant;Wind, m/s;mass\r\n{}p0;0;1,5\r\nunknown;;2\r\n", plants.collect::<String>());
    fs::write(folder.join("plants.csv"), table).unwrap();
    let summary = summary(folder, "learn problem.toml --workers 2 --out out");
    assert_eq!(summary["species"], 12);
    assert!((summary["mean_award"].as_f64().unwrap() - 1.0).abs() < 1e-6, "{summary}");

    let header = "mass,\"wind, m/s\",<kp>,taps";
    assert!(read(folder, "out/samples.csv").starts_with(&format!("{header},award\n1.5,0.0,")));
    assert!(!read(folder, "out/report.html").contains("<kp>"));
    fs::write(folder.join("new.csv"), "\"wind, m/s\",mass\n5,2\n").unwrap();
    let answer = stdout(folder, "respond out new.csv");
    let row = &rows(&answer)[0];
    assert!(answer.starts_with(header) && (row[2] - 2.0).abs() < 0.05 && row[3] == 9.0, "{answer}");

    for (set, expected) in [
        ("response.names=['=cmd','taps']", "response.names"),
        ("response.names=['Mass','taps']", "the name of another column"),
        ("response.names=['kp']", "needs one name for each"),
        ("response.bounds=[[0,1],[1,30]]", "needs bounds above 0"),
        ("observation.names=['mass','gust']", "this table has plant"),
        ("observation.bounds=[[0,1],[0,9]]", "outside observation.bounds"),
        ("observation.samples=[2,2]", "cannot be set as well"),
        ("observation.scales=['linear','integer']", "observation.scales"),
        ("search.method=pso", "unless the species lie on a grid"),
        ("search.budget=11", "one for each species"),
    ] {
        let message = refusal(folder, &format!("learn problem.toml --set {set}"));
        assert!(message.contains(expected), "{message}");
    }
}

const KINK: &str = "-abs(r[0] - o[0] ** 2) - abs(r[1] - r[0] * o[1])";
const PLACED: &str =
    "observation.bounds = [[0, 1], [0, 1]]\nresponse.bounds = [[-2, 2], [-2, 2]]\nsearch.budget = 400";

#[test]
fn a_finished_job_is_continued_by_a_larger_budget_and_logs_every_evaluation() {
    let folder = problem(KINK, PLACED);
    let folder = folder.path();
    let first = summary(folder, "learn problem.toml --workers 3 --out out");
    let first_log = read(folder, "out/evaluations.csv");
    summary(folder, "learn problem.toml --in-process --out alone");
    assert!(
        first_log == read(folder, "alone/evaluations.csv")
            && read(folder, "out/model.json") == read(folder, "alone/model.json")
    );
    assert!(refusal(folder, "learn problem.toml --out out").contains("search.budget above 400"));
    assert!(
        refusal(folder, "learn problem.toml --out out --set search.budget=999 --seed 2")
            .contains("another problem")
    );

    let second = summary(folder, "learn problem.toml --workers 2 --out out --set search.budget=4000");
    let log = read(folder, "out/evaluations.csv");
    assert!(log.starts_with(&first_log) && log.starts_with("o1,o2,r1,r2,award\n"));
    assert_eq!(second["evaluations"], rows(&log).len());
    assert!(rows(&log).len() <= 4000 && second["resumed"] == true);
    assert!(second["regret"].as_f64().unwrap() < 0.5 * first["regret"].as_f64().unwrap(), "{first} {second}");
    for row in rows(&log) {
        assert!((row[4] + (row[2] - row[0].powi(2)).abs() + (row[3] - row[2] * row[1]).abs()).abs() < 1e-12);
    }
}

#[test]
fn a_job_does_not_go_on_with_an_edited_script() {
    let folder = problem(KINK, PLACED);
    let folder = folder.path();
    summary(folder, "learn problem.toml --in-process --out out");
    let model = read(folder, "out/model.json");
    let more = "learn problem.toml --in-process --out out --set search.budget=500";
    assert!(
        refusal(folder, &format!("{more} --set award.command=['python3','award.py','windy']"))
            .contains("have changed")
    );
    fs::write(folder.join("award.py"), read(folder, "award.py") + "# tidied\n").unwrap();
    assert!(refusal(folder, more).contains("--same-award"));
    assert_eq!(read(folder, "out/model.json"), model);
    assert_eq!(summary(folder, &format!("{more} --same-award"))["resumed"], true);
}

#[test]
fn a_run_is_no_success_if_most_species_find_nothing_and_says_if_none_converged() {
    let folder = problem("-r[0] ** 2 if o[0] < 0.3 else None", PLACED);
    let output =
        peakflock(folder.path(), "learn problem.toml --in-process --out out --set observation.samples=[5,2]")
            .output()
            .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("6 of 10 species found no response"));
    assert!(folder.path().join("out/samples.csv").exists());
    let words =
        stdout(folder.path(), "learn --in-process --set award.builtin=ellipsoid --set search.budget=100");
    assert!(words.contains("nothing has converged"), "{words}");
}

/// The status of resuming from `text`, in a folder of its own.
fn status_after(rig: &Path, text: &[u8]) -> Option<i32> {
    let out = TempDir::new_in(rig).unwrap();
    fs::write(out.path().join("checkpoint.json"), text).unwrap();
    let command = format!(
        "learn problem.toml --in-process --set observation.samples=[3] --out {}",
        out.path().display()
    );
    peakflock(rig, &command).output().unwrap().status.code()
}

#[test]
fn a_damaged_checkpoint_is_refused_or_harmless() {
    let rig = rig("none");
    summary(rig.path(), "learn problem.toml --in-process --set observation.samples=[3] --out out");
    let mut random = stream(1, "damage", &[]);
    for (whole, checked) in
        [(read(rig.path(), "out/search.json"), true), (include_str!("checkpoint-1.json").to_owned(), false)]
    {
        assert_eq!(status_after(rig.path(), whole.as_bytes()), Some(0));
        let digits: Vec<usize> =
            whole.match_indices(|c: char| c.is_ascii_digit()).map(|found| found.0).collect();
        for damage in ["", "7", "1,2", "99999999999", "-", "0]"].into_iter().cycle().take(36) {
            let at = digits[random.random_range(0..digits.len())];
            let text = [&whole[..at], damage, &whole[at + 1..]].concat();
            // Version 1 has no checksum, and most of what it holds is not read.
            let status = status_after(rig.path(), text.as_bytes());
            assert!(
                status == Some(2) || (status == Some(0) && (!checked || text == whole)),
                "{status:?}: {text}"
            );
        }
    }
}

#[test]
fn a_checkpoint_of_version_2_resumes_with_what_it_had_found() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let text = include_str!("checkpoint-2.json");
    fs::create_dir(folder.join("out")).unwrap();
    fs::write(folder.join("out/checkpoint.json"), text).unwrap();
    let command = "learn --in-process --out out --set search.budget=";
    assert!(refusal(folder, &format!("{command}50")).contains("raised but not lowered"));
    let summary = summary(folder, &format!("{command}90"));
    let spent = summary["evaluations"].as_u64().unwrap();
    assert!(summary["resumed"] == true && (54..=90).contains(&spent), "{summary}");

    let stored: serde_json::Value = serde_json::from_str(text).unwrap();
    let members = stored["progress"]["search"]["planner"]["Transfer"]["population"]["members"].as_array();
    let samples = rows(&read(folder, "out/samples.csv"));
    for (index, member) in members.unwrap().iter().enumerate() {
        let finding = &member["finding"];
        assert_eq!(finding["place"][0], samples[index][0]);
        assert!(samples[index][3] >= -finding["message"]["best"]["loss"].as_f64().unwrap());
    }
}
