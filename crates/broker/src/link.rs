//! A connection that is made again whenever it is found dead.

use std::sync::Arc;
use std::time::Duration;

use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::uri::AMQPUri;
use lapin::{Channel, Connection, ConnectionProperties};
use tokio::sync::Mutex;

use crate::{Error, Result, in_time};

/// The broker gives a frozen process's messages to another after two or three of these.
const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_TIMEOUT_MS: u64 = 3000;

pub(crate) struct Link {
    name: &'static str,
    state: Mutex<State>,
}

struct State {
    /// The first is the one to try next.
    nodes: Vec<AMQPUri>,
    connection: Option<Arc<Connection>>,
}

impl Link {
    pub fn new(urls: &str, name: &'static str) -> Result<Self> {
        let node = |(index, rest): (usize, &str)| {
            let url = if index == 0 { rest.trim().to_owned() } else { format!("amqp{}", rest.trim()) };
            // The parser's own message could quote the password.
            let mut node: AMQPUri = url.parse().map_err(|_| Error::Url)?;
            // A trailing slash names the empty virtual host, which no broker has.
            if node.vhost.is_empty() {
                node.vhost.push('/');
            }
            node.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
            node.query.connection_timeout.get_or_insert(CONNECT_TIMEOUT_MS);
            Ok(node)
        };
        // A password may hold a comma, so only one before a scheme separates.
        let nodes = urls.replace(", ", ",").split(",amqp").enumerate().map(node).collect::<Result<_>>()?;
        Ok(Self { name, state: Mutex::new(State { nodes, connection: None }) })
    }

    pub async fn channel(&self) -> Result<Channel> {
        in_time(self.connection().await?.create_channel()).await
    }

    pub async fn connection(&self) -> Result<Arc<Connection>> {
        let mut state = self.state.lock().await;
        if let Some(connection) =
            state.connection.as_ref().filter(|connection| connection.status().connected())
        {
            return Ok(connection.clone());
        }
        let mut failure = Error::Closed;
        for _ in 0..state.nodes.len() {
            let node = state.nodes[0].clone();
            state.nodes.rotate_left(1);
            let properties = ConnectionProperties::default().with_connection_name(self.name.into());
            match in_time(Connection::connect_uri(node, properties)).await {
                Ok(connection) => return Ok(state.connection.insert(Arc::new(connection)).clone()),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub async fn check_unblocked(&self) -> Result<()> {
        if self.connection().await?.status().blocked() { Err(Error::Blocked) } else { Ok(()) }
    }

    pub async fn close(&self) {
        let close = async {
            let connection = self.state.lock().await.connection.take()?;
            connection.close(REPLY_SUCCESS, "stopping".into()).await.ok()
        };
        tokio::time::timeout(Duration::from_secs(2), close).await.ok();
    }
}
