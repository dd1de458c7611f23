#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}
