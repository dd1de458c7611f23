//! The command line: flags, printing, signals and child processes.

mod agent;
#[cfg(feature = "mavlink")]
mod autopilot;
mod base;
mod compare;
mod console;
mod field_server;
mod fleet;
mod inspect;
mod key;
mod launcher;
mod learn;
mod map;
mod options;
mod output;
mod respond;
mod run;
mod starter;
mod status;
mod vehicle;
mod view;

use std::{ffi::OsString, io::Write, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use peakflock_core::{Error, Result};
use tracing_appender::non_blocking::NonBlockingBuilder;

/// A vehicle logs a line every 20 ticks, so this covers a card that stalls for hours.
const QUEUED_LOG_LINES: usize = 1024;

const EXAMPLES: &str = "\
Examples:
  peakflock run                          nine agents search a built-in field
  peakflock run --field lake.nc          rehearse a mission on your own map
  peakflock map survey.csv               turn a sensor log into a map and its peak
  peakflock compare --strategies seek,lawnmower --seeds 30
  peakflock learn                        learn a response function on local workers";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a mission on this machine: a field-server and one process per agent
    Run(run::Args),
    /// Serve the truth, physics and radio of a mission to agents that join
    FieldServer(field_server::Args),
    /// Join a field-server as one agent
    Agent(agent::Args),
    /// Run one agent on a vehicle, talking straight to its peers
    Vehicle(vehicle::Args),
    /// Follow real vehicles from the shore, and pause them or call them home
    Base(base::Args),
    /// Run strategies side by side over many seeds
    Compare(compare::Args),
    /// Turn a table of readings into a map, its uncertainty and its peak
    Map(map::Args),
    /// Say what a map or a table holds
    Inspect(inspect::Args),
    /// Reopen a stored run in the browser
    View(view::Args),
    #[command(flatten)]
    Learning(learn::Command),
    /// Write a commented scenario or problem file to start from
    Init(starter::Args),
    /// Write a new shared key, for roles on separate machines
    Key(key::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Run(args) => run::execute(args),
        Command::FieldServer(args) => field_server::execute(args),
        Command::Agent(args) => agent::execute(args),
        Command::Vehicle(args) => vehicle::execute(args),
        Command::Base(args) => base::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Map(args) => map::execute(args),
        Command::Inspect(args) => inspect::execute(args),
        Command::View(args) => view::execute(args),
        Command::Learning(command) => learn::execute(command),
        Command::Init(args) => starter::execute(args),
        Command::Key(args) => key::execute(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "peakflock", &mut script);
            output::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

/// Runs the command that the process was given. The status is 2 for bad input, and 1 for any other failure.
pub fn main() -> ExitCode {
    ExitCode::from(execute(Cli::parse().command))
}

/// The same inside an interpreter, which runs it once. The words of `program` start another copy, as a child.
pub fn main_within(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    launcher::start_copies_with(program);
    execute(Cli::parse_from(["peakflock".into()].into_iter().chain(arguments)).command)
}

fn execute(command: Command) -> u8 {
    let log = tracing_subscriber::fmt().with_target(false).without_time();
    let outcome = if matches!(command, Command::Vehicle(_)) {
        // Standard error may lead to a slow card too, and no order may wait for that.
        let (queue, _flushed_on_drop) =
            NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LOG_LINES).finish(std::io::stderr());
        log.with_writer(queue).init();
        dispatch(command)
    } else {
        log.with_writer(std::io::stderr).init();
        dispatch(command)
    };
    let Err(error) = outcome else { return 0 };
    let _ = writeln!(std::io::stderr(), "error: {error}");
    if matches!(error, Error::BadInput(_)) { 2 } else { 1 }
}
