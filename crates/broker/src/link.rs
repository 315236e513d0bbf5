//! A connection that is made again whenever it is found dead.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::{Channel, Connection, ConnectionProperties, ConnectionStatus};
use tokio::sync::Mutex;

use crate::node::Node;
use crate::window::Window;
use crate::{Error, Result, in_time, transport};

pub(crate) struct Link {
    name: &'static str,
    nodes: Vec<Node>,
    /// The node that answered last, as an index modulo their number. That node is tried first.
    turn: AtomicUsize,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The status of the latest connection, for callers that cannot wait.
    status: parking_lot::Mutex<Option<ConnectionStatus>>,
}

impl Link {
    pub fn new(urls: &str, name: &'static str) -> Result<Self> {
        Ok(Self {
            name,
            nodes: Node::list(urls)?,
            turn: 0.into(),
            connection: Mutex::default(),
            status: Default::default(),
        })
    }

    pub async fn channel(&self) -> Result<Channel> {
        in_time(self.connection().await?.create_channel()).await
    }

    pub async fn connection(&self) -> Result<Arc<Connection>> {
        let mut kept = self.connection.lock().await;
        if let Some(connection) = kept.as_ref().filter(|connection| connection.status().connected()) {
            return Ok(connection.clone());
        }
        let connection = self.connect(self.name, None).await?;
        *self.status.lock() = Some(connection.status().clone());
        Ok(kept.insert(Arc::new(connection)).clone())
    }

    /// A new connection, which is the caller's alone, to the first node that answers.
    pub async fn connect(&self, name: &str, window: Option<Arc<Window>>) -> Result<Connection> {
        let mut failure = Error::Closed;
        let first = self.turn.load(Relaxed);
        for turn in first..first + self.nodes.len() {
            let node = self.nodes[turn % self.nodes.len()].clone();
            let properties = ConnectionProperties::default().with_connection_name(name.into());
            match in_time(transport::connect(node, properties, window.clone())).await {
                Ok(connection) => {
                    self.turn.store(turn, Relaxed);
                    return Ok(connection);
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Whether the connection is known to be lost or blocked.
    pub fn is_down(&self) -> bool {
        self.status.lock().as_ref().is_some_and(|status| !status.connected() || status.blocked())
    }

    pub async fn check_unblocked(&self) -> Result<()> {
        if self.connection().await?.status().blocked() { Err(Error::Blocked) } else { Ok(()) }
    }

    pub async fn close(&self) {
        let close = async {
            let connection = self.connection.lock().await.take()?;
            connection.close(REPLY_SUCCESS, "stopping".into()).await.ok()
        };
        tokio::time::timeout(Duration::from_secs(2), close).await.ok();
    }
}
