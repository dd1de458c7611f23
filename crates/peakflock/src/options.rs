//! Flags that several commands share.

use std::path::PathBuf;

/// Changes to a scenario or problem file.
#[derive(clap::Args, Clone, Default)]
pub(crate) struct Overrides {
    /// The seed that every random choice follows from
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// Set one key, such as radio.loss=0.3; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
}

/// Where results go.
#[derive(clap::Args, Clone, Default)]
pub(crate) struct Destination {
    /// The folder for results [default: a new one under peakflock-out]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace results that are already in the folder
    #[arg(long)]
    pub(crate) force: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(clap::Args, Clone, Default)]
pub(crate) struct KeyFile {
    /// A file that holds the shared key; needed to listen beyond loopback
    #[arg(long, env = "PEAKFLOCK_KEY_FILE", value_name = "FILE")]
    pub(crate) key_file: Option<PathBuf>,
}
