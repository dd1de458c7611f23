//! Flags for an autopilot or for plans that cannot be used are refused before anything starts.

use std::fs;

use crate::{
    support::{refusal, stdout},
    workshop,
};

#[test]
fn each_is_refused_with_its_cause() {
    let folder = workshop();
    let folder = folder.path();
    let plain = "--set sensor.noise_sd=1 --set vehicle.speed=1";
    let rehearsal = "run pond.toml --in-process --set duration=3 --plans plans";
    stdout(folder, rehearsal);
    let plan = fs::read(folder.join("plans/vehicle-4.plan")).unwrap();
    for (args, cause) in [
        ("vehicle pond.toml --id 0", "--mavlink"),
        ("vehicle pond.toml --id 0 --mavlink udpin:127.0.0.1:0", "--sensor"),
        ("vehicle pond.toml --id 0 --mavlink 127.0.0.1:14550 --sensor CHL", "udpin:HOST:PORT"),
        ("vehicle pond.toml --id 0 --mavlink udpin:127.0.0.1:0 --sensor WATER_DEPTH.depth", "distance"),
        ("vehicle pond.toml --id 0 --mavlink serial:no-such-port:57600 --sensor CHL", "no-such-port"),
        (
            &format!("vehicle {plain} --id 0 --mavlink udpin:127.0.0.1:0 --sensor CHL"),
            "no place on the Earth",
        ),
        (&format!("run {plain} --plans others"), "no place on the Earth"),
        ("run pond.toml --plans others --altitude 0", "metres"),
        (&format!("{rehearsal} --seed 2"), "--force"),
        (&format!("{rehearsal} --force --set region.fence=plans/vehicle-4.plan"), "is an input"),
    ] {
        assert!(refusal(folder, args).contains(cause), "{args}");
    }
    assert_eq!(fs::read(folder.join("plans/vehicle-4.plan")).unwrap(), plan);
    stdout(folder, &format!("{rehearsal} --force --set swarm.agents=2"));
    assert_eq!(fs::read_dir(folder.join("plans")).unwrap().count(), 2);
}
