//! Learning to navigate, and flying by what was learnt.

use std::{fs, path::Path};

use peakflock_response::{Interval, Lattice, Model, Network, Settings};
use tempfile::tempdir;

use crate::{
    QUICK, number, rows,
    support::{refusal, stdout, summary},
};

const TINY: &str = "--set award.builtin=navigation --set award.missions=1 --set search.evaluations=6 \
    --set observation.bounds=[[0,0.5],[8,16]] --set observation.samples=[2,2]";

#[test]
fn workers_learn_from_a_users_map_and_the_swarm_flies_by_the_model() {
    let folder = tempdir().unwrap();
    let grid = "ncols 4\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -1\n1 2 9 -1\n2 3 5 4\n0 1 2 1\n";
    fs::write(folder.path().join("bay.asc"), grid).unwrap();
    let scenario = "field.path = 'bay.asc'\nswarm.agents = 3\nmodel.basis = [6, 6]\nmodel.grid = [15, 15]";
    fs::write(folder.path().join("bay.toml"), scenario).unwrap();
    let [remote, local] = [("remote", "--workers 2"), ("local", "--in-process")].map(|(out, mode)| {
        stdout(folder.path(), &format!("learn {TINY} --set award.scenario=bay.toml {mode} --out {out}"));
        rows(&folder.path().join(out).join("samples.csv"))
    });
    assert_eq!(remote, local);
    assert!(
        local.len() == 4 && local.iter().all(|row| (-1.0..0.0).contains(&number(row, "award"))),
        "{local:?}"
    );

    let args = "run bay.toml --set ticks=12 --set swarm.policy=local/model.json";
    let [apart, together] =
        ["", "--in-process"].map(|mode| summary(folder.path(), &format!("{args} {mode}")));
    assert_eq!([&apart["strategy"], &apart["digest"]], [&"policy".into(), &together["digest"]]);
}

/// A policy whose responses are `at_loss[0]` on a good radio and `at_loss[1]` on a bad one.
fn write_policy(path: &Path, at_loss: [f64; 2]) {
    let conditions =
        Lattice { bounds: vec![Interval(0.0, 1.0), Interval(100.0, 100.0)], samples: vec![9, 1] };
    let responses: Vec<_> = (0..9).map(|step| Some(vec![at_loss[usize::from(step > 3)]; 3])).collect();
    let network =
        Network::fit(&conditions, &[Interval(0.0, 1.0); 3], &responses, Settings::default()).unwrap();
    fs::write(path, Model::new("navigation".to_owned(), network).to_json()).unwrap();
}

#[test]
fn behaviour_follows_when_the_radio_worsens() {
    let folder = tempdir().unwrap();
    write_policy(&folder.path().join("steady.json"), [0.0, 0.0]);
    write_policy(&folder.path().join("adaptive.json"), [0.0, 1.0]);
    let tracks = |policy: &str, fault: &str| {
        let args =
            format!("run --in-process {QUICK} --set ticks=110 --set field.kind=drifting-peaks {fault}");
        stdout(folder.path(), &format!("{args} --set swarm.policy={policy}.json --out flown --force"));
        rows(&folder.path().join("flown/tracks.csv"))
    };
    let parting = |fault: &str| {
        let [steady, adaptive] = ["steady", "adaptive"].map(|policy| tracks(policy, fault));
        let apart =
            |&(a, b): &(_, _)| ["x", "y"].iter().any(|axis| (number(a, axis) - number(b, axis)).abs() > 1.0);
        steady.iter().zip(&adaptive).find(apart).map(|(row, _)| number(row, "tick"))
    };
    assert_eq!(parting(""), None);
    // Agents judge the loss by neighbours well within range, so it must worsen before they have spread out.
    assert!((8.0..38.0).contains(&parting("--set faults.radio=[{from=8,loss=0.8}]").unwrap()));
}

#[test]
fn what_cannot_be_learnt_or_flown_is_refused() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), "learn --in-process --set observation.samples=[3,3] --out other");
    fs::write(folder.path().join("bad.toml"), "\nswarm.agents = 0").unwrap();
    for (args, expected) in [
        ("run --set swarm.policy=other/model.json".to_owned(), "navigation"),
        (format!("learn {TINY} --set award.scenario=bad.toml"), "bad.toml, line 2: swarm.agents"),
        (format!("learn {TINY} --set observation.bounds=[[0,30],[8,16]]"), "radio.loss: must be from 0 to 1"),
        ("learn --set award.scenario=bad.toml".to_owned(), "needs builtin = \"navigation\""),
    ] {
        let message = refusal(folder.path(), &args);
        assert!(message.contains(expected), "{args}\n{message}");
    }
}
