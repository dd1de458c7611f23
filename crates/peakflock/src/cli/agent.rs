//! The `agent` command.

use std::time::Duration;

use peakflock_cluster::{agent::join, protocol::Start};
use peakflock_core::{AgentId, Result};

use super::{key::KeyFile, launcher, options::seconds};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  peakflock agent --server 127.0.0.1:7400")]
pub(super) struct Args {
    /// The field-server, which may start later
    #[arg(long, value_name = "HOST:PORT")]
    server: String,
    /// The slot to take in the swarm, from 0 [default: the first free one]
    #[arg(long, value_name = "N")]
    id: Option<AgentId>,
    /// Give up when the field-server has been out of reach for this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    patience: Duration,
    #[command(flatten)]
    key: KeyFile,
}

pub(super) fn execute(Args { server, id, patience, key }: Args) -> Result<()> {
    launcher::run_child(join(&server, id, patience, &key.load()?, announce))
}

fn announce(id: AgentId, start: &Start) {
    let how = match start {
        Start::New { snapshot: None, .. } if launcher::is_child() => return,
        Start::New { snapshot: None, .. } => "",
        Start::New { .. } => ", with the state saved for that slot",
        Start::Continue => " again",
        Start::Rewind(_) => " again, from the field-server's checkpoint",
    };
    tracing::info!("joined as agent {id}{how}");
}
