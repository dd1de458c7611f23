//! Nothing that a driver or an award program starts outlives it.

use std::{fs, path::Path};

use rustix::process::Signal;
use tempfile::tempdir;

use crate::{
    support::{is_alive, wait_for},
    swarm::{Role, signal},
};

/// Starts a helper that shares its output, and then ignores its input and polite signals.
const STUBBORN: &str = "trap '' TERM INT; sleep 600 & echo $! > helper; echo $$ > program; sleep 600";
const DRIVER: &str = "vehicle --id 0 --set sensor.noise_sd=0.05 --set vehicle.speed=1 -- sh stubborn.sh";
const AWARD: &str = "learn --set award.command=['sh','stubborn.sh'] --set observation.bounds=[[0,1]] --set response.bounds=[[0,1]]";

fn id_in(folder: &Path, name: &str) -> String {
    wait_for(name, || fs::read_to_string(folder.join(name)).ok().filter(|id| id.ends_with('\n')))
}

#[test]
fn a_whole_process_group_ends_however_its_program_does() {
    let commands = [DRIVER.to_owned(), format!("{AWARD} --in-process"), format!("{AWARD} --workers 1")];
    let endings = [("owner", Signal::TERM), ("owner", Signal::KILL), ("program", Signal::KILL)];
    std::thread::scope(|scope| {
        for (command, (victim, ending)) in
            commands.iter().flat_map(|command| endings.map(|ending| (command, ending)))
        {
            scope.spawn(move || {
                let folder = tempdir().unwrap();
                fs::write(folder.path().join("stubborn.sh"), STUBBORN).unwrap();
                let owner = Role::start(folder.path(), command);
                let program = id_in(folder.path(), "program");
                let helper = id_in(folder.path(), "helper");
                assert!(is_alive(&helper));
                signal(if victim == "owner" { owner.pid() } else { program.trim().parse().unwrap() }, ending);
                let what = format!("the group to end, after {ending:?} to the {victim} of {command}");
                wait_for(&what, || (!is_alive(&helper) && !is_alive(&program)).then_some(()));
            });
        }
    });
}
