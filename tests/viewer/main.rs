//! End-to-end tests: the live page's server, and reports on disk. `browser.py` tests what they draw.

mod live;
mod reports;
#[path = "../support/mod.rs"]
mod support;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
};

use serde_json::Value;
use support::{Running, peakflock, wait_for};

/// Starts a command that serves a page, and gives the HOST:PORT that it prints.
fn serve(folder: &Path, args: &str) -> (Running, String) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let file = || log.as_file().try_clone().unwrap();
    let server = Running(peakflock(folder, args).stdout(file()).stderr(file()).spawn().unwrap());
    let address = wait_for("an address", || {
        let text = fs::read_to_string(log.path()).unwrap();
        Some(text.split_once("http://")?.1.split_once('/')?.0.to_owned())
    });
    (server, address)
}

/// The status and body of the answer to a request such as `GET /`.
fn ask(address: &str, request: &str, host: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// The data inside a page.
fn data(html: &str) -> Value {
    let start = html.split_once("id=\"data\">").unwrap().1;
    serde_json::from_str(start.split_once("</script>").unwrap().0).unwrap()
}

fn report(folder: &Path, out: &str) -> Value {
    data(&fs::read_to_string(folder.join(out).join("report.html")).unwrap())
}
