//! Upstream systems. Each sends one event at a time, and offers it again until it is accepted.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::header::CONTENT_TYPE;
use http::{Method, StatusCode};
use pombo_testkit::Api;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::record::{Sent, data};
use crate::exchange::Exchange;
use crate::outbox::Outbox;
use crate::sqs::SqsQueue;

const PUBLISH_TIMEOUT: Duration = Duration::from_secs(5);
const BACKOFF: Duration = Duration::from_millis(100);

/// The number of the last event that the broker confirmed. Whoever holds the lock keeps its publisher quiet.
pub type LastPublished = Arc<Mutex<Option<u64>>>;

pub enum Publisher {
    /// Takes the replicas of ingest in turn.
    Http {
        replicas: Vec<Api>,
    },
    Broker {
        url: String,
        route: Route,
        connection: Option<Box<Exchange>>,
        last: LastPublished,
    },
    /// Its table is in a database that no fault touches.
    Outbox(Outbox),
    Sqs(SqsQueue),
}

pub enum Route {
    Exchange(String),
    /// Is declared on each connection, as NestJS and Celery do, so that it is back after a wipe.
    Queue(&'static str),
}

impl Route {
    async fn connect(&self, url: &str) -> Result<Exchange> {
        match self {
            Self::Exchange(name) => Exchange::connect(url, name).await,
            Self::Queue(name) => Exchange::before_queue(url, name).await,
        }
    }

    fn key(&self) -> &str {
        match self {
            Self::Exchange(_) => "chaos",
            Self::Queue(name) => name,
        }
    }
}

impl Publisher {
    pub async fn send(&mut self, event: &Sent, on_refusal: impl Fn()) {
        while !matches!(timeout(PUBLISH_TIMEOUT, self.offer(event)).await, Ok(Ok(true))) {
            on_refusal();
            sleep(BACKOFF).await;
        }
    }

    async fn offer(&mut self, event: &Sent) -> Result<bool> {
        match self {
            Self::Http { replicas } => {
                replicas.rotate_left(1);
                let request = replicas[0].request(Method::POST, "/v1/events");
                let response =
                    request.header(CONTENT_TYPE, "application/json").body(body(event)).send().await?;
                Ok(response.status() == StatusCode::ACCEPTED)
            }
            Self::Outbox(outbox) => outbox.insert(&[&body(event)]).await.map(|()| true),
            Self::Sqs(queue) => {
                queue.send(body(event));
                Ok(true)
            }
            Self::Broker { url, route, connection, last } => {
                let mut last = last.lock().await;
                // The connection is taken out, so that a failure or a timeout leaves none and the next offer connects
                // again.
                let exchange = match connection.take() {
                    Some(exchange) => exchange,
                    None => route.connect(url).await?.into(),
                };
                let confirmed = exchange.publish(route.key(), &[body(event).into()]).await?;
                *connection = Some(exchange);
                if confirmed {
                    *last = Some(event.number);
                }
                Ok(confirmed)
            }
        }
    }
}

/// Written by hand, so that the data keeps its bytes.
fn body(event: &Sent) -> String {
    let Sent { number, endpoint, key, .. } = event;
    let tenant = endpoint.tenant();
    let key = json!(key);
    let data = data(*number);
    format!(
        r#"{{"tenant": "{tenant}", "type": "{endpoint}", "id": "{number}", "key": {key}, "data": {data}}}"#
    )
}
