#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}

#[derive(clap::Args)]
pub(crate) struct Options {}

pub(crate) fn run_locally(
    _: &crate::scenario::Loaded,
    _: &crate::options::Destination,
    _: &crate::view::ViewOptions,
    _: &Options,
) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}
