//! Names of hosts, and the rule that only a process with a key listens beyond loopback.

use std::{io, net::SocketAddr};

use crate::{Error, Key};

pub(crate) fn check_form(address: &str) -> Result<(), Error> {
    match address.rsplit_once(':') {
        Some((host, port)) if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() => {
            Ok(())
        }
        _ => Err(Error::Address(address.to_owned())),
    }
}

/// Every address of a name, IPv4 first, so that the two ends of `localhost` agree.
pub(crate) async fn resolve(address: &str) -> io::Result<Vec<SocketAddr>> {
    let mut found: Vec<_> = tokio::net::lookup_host(address).await?.collect();
    found.sort_by_key(SocketAddr::is_ipv6);
    Ok(found)
}

/// Opens a socket on `address`, if this key may listen there.
pub(crate) async fn listen<T>(
    address: &str,
    key: &Key,
    open: impl FnOnce(SocketAddr) -> io::Result<T>,
) -> Result<T, Error> {
    check_form(address)?;
    let cannot = |cause| Error::Listen { address: address.to_owned(), cause };
    let found = resolve(address).await.map_err(cannot)?;
    let &local = found.first().ok_or_else(|| cannot(io::ErrorKind::NotFound.into()))?;
    if !key.is_secret() && !local.ip().to_canonical().is_loopback() {
        return Err(Error::Exposed(local));
    }
    open(local).map_err(cannot)
}
