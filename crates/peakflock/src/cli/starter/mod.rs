//! The `init` command: a commented file to start from.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use peakflock_core::{Result, bad_input, failed};

use super::output;

const EXAMPLES: &str = "\
Examples:
  peakflock init                    writes scenario.toml, for run and compare
  peakflock init problem            writes problem.toml, for learn
  peakflock init scenario lake.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[arg(default_value = "scenario")]
    kind: Kind,
    /// Where to write it, or - for standard output [default: scenario.toml or problem.toml]
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A mission for a swarm
    Scenario,
    /// A response function to learn
    Problem,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let (usual_name, text, command) = match args.kind {
        Kind::Scenario => ("scenario.toml", include_str!("scenario.toml"), "run"),
        Kind::Problem => ("problem.toml", include_str!("problem.toml"), "learn"),
    };
    let path = args.file.unwrap_or(usual_name.into());
    if path == Path::new("-") {
        return output::print(text.trim_end());
    }
    let name = path.display();
    let mut file = File::create_new(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => bad_input(format!("{name} already exists; name another file")),
        _ => bad_input(format!("cannot create {name}: {error}")),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| failed(format!("cannot write {name}: {error}")))?;
    output::print(format_args!("Wrote {name}. Edit it, then: peakflock {command} {name}"))
}
