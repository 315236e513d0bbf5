//! Where a node of the broker is, and how to trust it.

use std::time::Duration;
use std::{fs, io};

use async_rs::traits::Reactor;
use async_rs::{Runtime, Tokio};
use lapin::AsyncTcpStream;
use lapin::tcp::{AMQPUriTcpExt, OwnedTLSConfig};
use lapin::uri::{AMQPScheme, AMQPUri};

use crate::{Error, Result};

/// The broker gives a frozen process's messages to another after two or three missed heartbeats.
const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_TIMEOUT_MS: u64 = 3000;

/// A socket, with TLS if the URL asks for it.
pub(crate) type Socket = AsyncTcpStream<<Tokio as Reactor>::TcpStream>;

#[derive(Clone)]
pub(crate) struct Node {
    pub uri: AMQPUri,
    tls: OwnedTLSConfig,
}

impl Node {
    pub fn list(urls: &str) -> Result<Vec<Self>> {
        let node = |(index, rest): (usize, &str)| {
            Self::parse(&if index == 0 { rest.trim().to_owned() } else { format!("amqp{}", rest.trim()) })
        };
        // A password may hold a comma, so only a comma before a scheme separates two URLs.
        urls.replace(", ", ",").split(",amqp").enumerate().map(node).collect()
    }

    fn parse(url: &str) -> Result<Self> {
        // The parser's own message could quote the password.
        let mut uri: AMQPUri = url.parse().map_err(|_| Error::Url)?;
        // A trailing slash names the empty virtual host, which no broker has.
        if uri.vhost.is_empty() {
            uri.vhost.push('/');
        }
        uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
        uri.query.connection_timeout.get_or_insert(CONNECT_TIMEOUT_MS);

        // `cacertfile` is RabbitMQ's own parameter for more roots to trust. The client ignores it.
        let query = url.split_once('?').unwrap_or_default().1;
        let file = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "cacertfile");
        let roots = file.map(|(_, file)| read_roots(&uri, &file)).transpose().map_err(Error::CaFile)?;
        Ok(Self { uri, tls: OwnedTLSConfig { identity: None, cert_chain: roots } })
    }

    pub async fn dial(&self) -> io::Result<Socket> {
        let runtime = Runtime::tokio_current();
        let connect_timeout = self.uri.query.connection_timeout().unwrap_or(Duration::MAX);
        tokio::time::timeout(connect_timeout, self.uri.connect_with_config_async(self.tls.as_ref(), &runtime))
            .await?
    }
}

fn read_roots(uri: &AMQPUri, file: &str) -> Result<String, String> {
    if uri.scheme != AMQPScheme::AMQPS {
        return Err("needs amqps://".to_owned());
    }
    let pem = fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    if !pem.contains("BEGIN CERTIFICATE") {
        return Err(format!("{file}: is not the right kind of PEM file"));
    }
    Ok(pem.trim_start_matches('\u{feff}').to_owned())
}
