//! Finds a port to listen on, so that `pombo dev` starts beside other programs.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

/// The loopback address with this port, or with the next that is free.
pub fn free_address(port: u16) -> SocketAddr {
    const TRIES: u16 = 10;
    let address = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    (port..port + TRIES).map(address).find(|address| TcpListener::bind(address).is_ok()).unwrap_or(address(0))
}
