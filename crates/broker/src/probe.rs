//! What the client does not tell: the broker's version, and an alarm that has blocked no publisher yet.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use futures_io::{AsyncRead, AsyncWrite};
use lapin::BasicProperties;
use lapin::protocol::connection::{AMQPMethod, Start};
use lapin::protocol::{AMQPClass, parse_class};

use crate::node::Node;
use crate::publish::{Publisher, confirmed};
use crate::stream::HEAD_BYTES;
use crate::{Broker, Result, in_time};

const PROTOCOL_HEADER: &[u8] = b"AMQP\0\0\x09\x01";
const MAX_GREETING_BYTES: usize = 8 << 10;

/// The version that the first node to answer gives in its greeting, such as `3.10.8`.
pub async fn version(urls: &str) -> Option<String> {
    for node in Node::list(urls).ok()? {
        if let Ok(Some(greeting)) = in_time(greeting(&node)).await {
            return Some(greeting.server_properties.inner().get("version")?.as_long_string()?.to_string());
        }
    }
    None
}

/// A node's first frame, which comes before any login.
async fn greeting(node: &Node) -> lapin::Result<Option<Start>> {
    let mut socket = pin!(node.dial().await?);
    poll_fn(|cx| socket.as_mut().poll_write(cx, PROTOCOL_HEADER)).await?;
    poll_fn(|cx| socket.as_mut().poll_flush(cx)).await?;
    let mut frame = vec![0; MAX_GREETING_BYTES];
    let mut filled = 0;
    while let count @ 1.. = poll_fn(|cx| socket.as_mut().poll_read(cx, &mut frame[filled..])).await? {
        filled += count;
        let payload = frame.get(HEAD_BYTES..filled).unwrap_or_default();
        if let Ok((_, AMQPClass::Connection(AMQPMethod::Start(start)))) = parse_class(payload) {
            return Ok(Some(start));
        }
    }
    Ok(None)
}

impl Broker {
    /// Fails unless the broker takes messages. The broker tells only a publisher of an alarm, so this publishes one
    /// message, to a queue that does not exist.
    pub async fn try_publishing(&self) -> Result<()> {
        let channel = Publisher::new(self).channel().await?;
        let nowhere = format!("{}.nowhere", self.0.topology.namespace);
        let properties = BasicProperties::default();
        // With no body, the message would be through before the broker blocks the connection.
        let published = in_time(confirmed(&channel, "", vec![(&nowhere, b"?", properties)]));
        let blocked = async {
            loop {
                self.0.publishing.check_unblocked().await?;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            published = published => published.map(drop),
            blocked = blocked => blocked,
        }
    }
}
