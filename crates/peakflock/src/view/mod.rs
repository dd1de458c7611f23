//! Reports on disk and in the browser: the `view` command, and what other commands plug in.

mod viewer;

use std::{
    fs,
    io::Write,
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
};

use anyhow::Result;
use peakflock_view::{Page, Server};
pub(crate) use viewer::{ViewOptions, Viewer};

use crate::{
    failure::bad_input,
    launcher::{EventLoop, stop_request},
    output::{self, Results},
};

pub(crate) const REPORT: &str = "report.html";

const ANY_LOOPBACK_PORT: &str = "127.0.0.1:0";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  peakflock view peakflock-out/run-001")]
pub(crate) struct Args {
    /// A folder of results, or the report.html in it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where to serve the page; port 0 picks a free one
    #[arg(long, visible_alias = "view", value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    listen: String,
}

pub(crate) fn execute(args: Args) -> Result<()> {
    let path = if args.folder.is_file() { args.folder } else { args.folder.join(REPORT) };
    let cannot =
        |cause: &dyn std::fmt::Display| bad_input(format!("cannot open {}: {cause}", path.display()));
    let html = fs::read_to_string(&path).map_err(|error| cannot(&error))?;
    let page = Page::reopen(&html).map_err(|error| cannot(&error))?;
    let server = Server::of_page(listen(&args.listen)?, &page)?;
    output::print(url(&server))?;
    serve_until_stopped(&server)
}

pub(crate) fn write_report(results: &Results, page: &Page) -> Result<()> {
    results.write(REPORT, |file| Ok(file.write_all(page.to_html().as_bytes())?))
}

fn listen(address: &str) -> Result<TcpListener> {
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

fn url(server: &Server) -> String {
    let mut address = server.address();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}/")
}

fn serve_until_stopped(server: &Server) -> Result<()> {
    EventLoop::new()?.finish(async {
        let stop = stop_request()?;
        tracing::info!("serving {} until Ctrl-C", url(server));
        stop.await;
        Ok(())
    })
}
