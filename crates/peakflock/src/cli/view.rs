//! The `view` command, and serving a page.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
};

use peakflock_core::{Result, bad_input};
use peakflock_view::{Page, Server};

use super::{
    launcher::{EventLoop, stop_request},
    output,
};
use crate::folder::names::REPORT;

pub(super) const ANY_LOOPBACK_PORT: &str = "127.0.0.1:0";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  peakflock view peakflock-out/run-001")]
pub(super) struct Args {
    /// A folder of results, or the report.html in it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where to serve the page; port 0 picks a free one
    #[arg(long, visible_alias = "view", value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    listen: String,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let path = if args.folder.is_file() { args.folder } else { args.folder.join(REPORT) };
    let cannot =
        |cause: &dyn std::fmt::Display| bad_input(format!("cannot open {}: {cause}", path.display()));
    let html = fs::read_to_string(&path).map_err(|error| cannot(&error))?;
    let page = Page::reopen(&html).map_err(|error| cannot(&error))?;
    let server = Server::of_page(listen(&args.listen)?, &page)?;
    output::print(url(&server))?;
    serve_until_stopped(&server)
}

pub(super) fn listen(address: &str) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).map_err(|error| {
        bad_input(format!(
            "cannot serve the page on {address}: {error}; give a free HOST:PORT, such as 127.0.0.1:8080"
        ))
    })?;
    if !listener.local_addr()?.ip().is_loopback() {
        tracing::warn!("the page has no password: anyone who can reach {address} can read it");
    }
    Ok(listener)
}

pub(super) fn url(server: &Server) -> String {
    let mut address = server.address();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}/")
}

pub(super) fn serve_until_stopped(server: &Server) -> Result<()> {
    EventLoop::new()?.finish(async {
        let stop = stop_request()?;
        tracing::info!("serving {} until Ctrl-C", url(server));
        stop.await;
        Ok(())
    })
}
