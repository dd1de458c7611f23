//! Bad scenarios end with status 2, and a message with the key and the line.

use std::{fs, process::Command};

use tempfile::tempdir;

use crate::support::refusal;

#[test]
fn a_bad_scenario_is_refused_with_its_key_and_line() {
    let cases = [
        ("[swarm]\nagnets = 4", "line 2: swarm.agnets: unknown key; the nearest known one is swarm.agents"),
        ("loss = 0.2", "line 1: loss: unknown key; the nearest known one is radio.loss"),
        (
            "[swarm]\nstrategy = 'seak'",
            "line 2: swarm.strategy: unknown choice \"seak\"; the nearest is \"seek\"",
        ),
        ("[swarm]\n\nagents = 0", "line 3: swarm.agents: must be from 1 to 10000, not 0"),
        ("[swarm]\nrange = -1", "line 2: swarm.range: must be more than 0"),
        ("[swarm]\nstart = [200, 5]", "line 2: swarm.start: is outside the region"),
        ("[swarm]\nstrategy = 'policy'", "line 2: swarm.strategy: \"policy\" needs swarm.policy"),
        ("[swarm]\npolicy = 'none.json'", "line 2: swarm.policy: cannot read"),
        ("ticks = 1e12", "line 1: ticks: must be from 1 to"),
        ("[radio]\nloss = 30", "line 2: radio.loss: must be from 0 to 1, not 30"),
        ("[sensor]\nnoise_sd = nan", "line 2: sensor.noise_sd: must be a finite number"),
        ("[region]\nbounds = [0, 100, 0, 100]", "line 2: region.bounds: must be [xmin, ymin, xmax, ymax]"),
        ("[region]\nobstacles = [{ centre = [5, 5] }]", "line 2: region.obstacles[0]: needs either"),
        ("[[region.obstacles]]\ncentre = [5, 5]\nradius = 500", "line 1: region: no part of it is"),
        (
            "region.obstacles = [{ centre = [9, 9], radius = 5 }]\nswarm.start = [9, 9]",
            "line 2: swarm.start: is in an",
        ),
        ("[field]\nkind = 'file'", "line 2: field.kind: \"file\" needs field.path"),
        ("[field]\npath = 'none.nc'", "line 2: field.path: cannot read"),
        ("[field]\nkind = 'plume'\npath = 'lake.nc'", "line 3: field.path: needs kind = \"file\""),
        ("[model]\nbasis = [5000, 5000]", "line 2: model.basis: must have"),
        (
            "[[faults.crash]]\nagents = [1]\n[[faults.crash]]\nagents = [9]",
            "line 4: faults.crash[1].agents: the agents",
        ),
        ("[[faults.radio]]\nfrom = 9\nuntil = 9", "line 3: faults.radio[0].until: must be after"),
        ("[[faults.radio]]\nloss = 2", "line 2: faults.radio[0].loss: must be from 0 to 1"),
        ("[swarm]\nagents = 3\nagents = 4", "line 3"),
        ("[swarm]\nagents = '3.5'", "line 2: swarm.agents: invalid type"),
        ("[swarm]\nagents =\u{a0}3", "the line holds '\\u{a0}'"),
    ];
    let folder = tempdir().unwrap();
    for (scenario, expected) in cases {
        fs::write(folder.path().join("bad.toml"), scenario).unwrap();
        let message = refusal(folder.path(), "run bad.toml");
        assert!(message.contains("bad.toml") && message.contains(expected), "{scenario}\n{message}");
    }
    assert!(!folder.path().join("peakflock-out").exists());
}

#[test]
fn a_bad_flag_is_refused_by_name() {
    let folder = tempdir().unwrap();
    for (args, expected) in [
        ("run none.toml", "cannot read none.toml"),
        ("run --in-process --real-time 5", "cannot be used with"),
        ("run --set ticks", "expected KEY=VALUE"),
        ("run --set radio.los=0.1", "--set: radio.los: unknown key; the nearest known one is radio.loss"),
        ("run --field none.tif", "--field: field.path: cannot read none.tif"),
        ("run --variable zinc", "--variable: field.variable: needs a field file"),
        ("compare --sweep radio.loss=0,7", "--sweep: radio.loss: must be from 0 to 1, not 7"),
        ("compare --sweep radio.loss", "expected 1 to 100 values"),
        ("compare --strategies seek,policy", "needs swarm.policy"),
        ("compare --seeds 100000 --set ticks=1000000", "over the limit"),
    ] {
        let message = refusal(folder.path(), args);
        assert!(message.contains(expected), "{args}\n{message}");
    }
}

#[test]
fn a_job_that_cannot_fit_in_memory_is_refused_with_its_estimate() {
    let folder = tempdir().unwrap();
    let capped = |args: &str| {
        let script = format!("ulimit -v 1000000 && exec \"$0\" {args}");
        let mut command = Command::new("sh");
        command.current_dir(&folder).env("RAYON_NUM_THREADS", "2");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_peakflock")]).output().unwrap()
    };
    for (args, expected) in [
        ("run --in-process --set swarm.agents=10000", "10000 agents would need about 32.4 GB"),
        ("run --set model.grid=[2048,2048] --set model.basis=[80,80]", "9 agent processes would need"),
        ("compare --set swarm.agents=200", "2 runs at once of 200 agents would need"),
        ("learn --set observation.samples=[500,500]", "250000 species would need"),
    ] {
        let output = capped(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(expected), "{args}\n{message}");
    }
    assert!(capped("run --in-process --set swarm.agents=50 --set ticks=2").status.success());
}
