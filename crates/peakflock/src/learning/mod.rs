#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Learn,
}

pub(crate) fn execute(_: Command) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}
