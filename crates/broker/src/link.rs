//! A connection that is made again whenever it is found dead.

use std::sync::Arc;
use std::time::Duration;

use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::{Channel, Connection, ConnectionProperties};
use tokio::sync::Mutex;

use crate::node::Node;
use crate::{Error, Result, in_time};

pub(crate) struct Link {
    name: &'static str,
    state: Mutex<State>,
}

struct State {
    /// The first is the one to try next.
    nodes: Vec<Node>,
    connection: Option<Arc<Connection>>,
}

impl Link {
    pub fn new(urls: &str, name: &'static str) -> Result<Self> {
        let nodes = Node::list(urls)?;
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
            match in_time(node.connect(properties)).await {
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
