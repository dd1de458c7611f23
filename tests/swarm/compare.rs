//! `compare`.

use std::fs;

use tempfile::tempdir;

use crate::{
    QUICK, number, rows,
    support::{stdout, summary},
};

#[test]
fn each_run_of_a_comparison_is_the_one_that_run_gives() {
    let folder = tempdir().unwrap();
    let args =
        format!("compare {QUICK} --strategies trace,lawnmower --seeds 3 --seed 40 --sweep radio.loss=0,0.5");
    let table = stdout(folder.path(), &format!("{args} --out both"));
    assert!(table.contains("seeds 40 to 42") && table.matches("lawnmower").count() == 4, "{table}");

    let [cases, runs] = ["compare.csv", "runs.csv"].map(|name| rows(&folder.path().join("both").join(name)));
    assert_eq!((cases.len(), runs.len()), (4, 12));
    let last = &runs[11];
    assert_eq!([&last["radio.loss"], &last["strategy"], &last["seed"]], ["0.5", "lawnmower", "42"]);
    let alone =
        format!("run --in-process {QUICK} --seed 42 --set radio.loss=0.5 --set swarm.strategy=lawnmower");
    let alone = summary(folder.path(), &alone);
    assert_eq!([&alone["mean_regret"], &alone["rmse"]], [number(last, "mean_regret"), number(last, "rmse")]);

    for (case, runs) in cases.iter().zip(runs.chunks(3)) {
        let mean = runs.iter().map(|run| number(run, "mean_regret")).sum::<f64>() / 3.0;
        assert!((number(case, "mean_regret") - mean).abs() < 1e-12);
        assert!(number(case, "mean_regret_low") < mean && mean < number(case, "mean_regret_high"));
        assert_eq!(number(case, "found"), runs.iter().filter(|run| run["found"] == "true").count() as f64);
        assert!(runs.iter().all(|run| run["found"] == "true" || run["ticks_to_peak"] == "20"));
    }
    let ratio = number(&cases[3], "mean_regret") / number(&cases[2], "mean_regret");
    assert!((number(&cases[3], "regret_ratio") - ratio).abs() < 1e-12);
    assert!(fs::read_to_string(folder.path().join("both/report.html")).unwrap().len() > 10_000);
}

#[test]
fn a_sweep_takes_words_and_lists() {
    let folder = tempdir().unwrap();
    for (sweep, second) in [("field.kind=peaks,plume", "\"plume\""), ("swarm.start=[5,5],[50,60]", "[50,60]")]
    {
        let result =
            summary(folder.path(), &format!("compare {QUICK} --strategies trace --seeds 1 --sweep {sweep}"));
        let cases = result["cases"].as_array().unwrap();
        assert_eq!((cases.len(), cases[1]["value"].to_string()), (2, second.to_owned()));
        assert_ne!(cases[0]["rmse"], cases[1]["rmse"]);
    }
}
