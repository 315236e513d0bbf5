//! Upstream systems. Each sends one event at a time, and offers it again until it is accepted.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::{Method, StatusCode};
use pombo_testkit::Api;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use crate::exchange::Exchange;

const PUBLISH_TIMEOUT: Duration = Duration::from_secs(5);
const BACKOFF: Duration = Duration::from_millis(100);

/// The id of the last event that the broker confirmed. Whoever holds the lock keeps the exchange quiet.
pub type LastPublished = Arc<Mutex<Option<String>>>;

pub enum Publisher {
    /// Takes the replicas of ingest in turn.
    Http {
        replicas: Vec<Api>,
    },
    Exchange {
        url: String,
        name: String,
        connection: Option<Box<Exchange>>,
        last: LastPublished,
    },
}

impl Publisher {
    pub async fn send(&mut self, event: &Value) {
        while !matches!(timeout(PUBLISH_TIMEOUT, self.offer(event)).await, Ok(Ok(true))) {
            sleep(BACKOFF).await;
        }
    }

    async fn offer(&mut self, event: &Value) -> Result<bool> {
        match self {
            Self::Http { replicas } => {
                replicas.rotate_left(1);
                let response = replicas[0].request(Method::POST, "/v1/events").json(event).send().await?;
                Ok(response.status() == StatusCode::ACCEPTED)
            }
            Self::Exchange { url, name, connection, last } => {
                let mut last = last.lock().await;
                // The connection is taken out, so that a failure or a timeout leaves none and the next offer connects
                // again.
                let exchange = match connection.take() {
                    Some(exchange) => exchange,
                    None => Exchange::connect(url, name).await?.into(),
                };
                let confirmed = exchange.publish("chaos", &[event.to_string().into()]).await?;
                *connection = Some(exchange);
                if confirmed {
                    *last = event["id"].as_str().map(Into::into);
                }
                Ok(confirmed)
            }
        }
    }
}
