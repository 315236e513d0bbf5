//! The two ways in: the batch call, and the exchange.

use std::fmt::{self, Display};

use anyhow::{Context, Result};
use pombo_broker::{Broker, EventPublisher, Topology};
use pombo_core::{Invalid, Json};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};

use super::event::Event;
use crate::client::{Client, Error, Server};
use crate::output::counted;

#[derive(clap::Args)]
#[command(next_help_heading = "Exchange")]
pub struct Exchange {
    /// Publish to RabbitMQ instead. What only the server can refuse then shows in `pombo rejected list`
    #[arg(long)]
    exchange: bool,
    /// Where RabbitMQ is
    #[arg(long, env = "POMBO_AMQP_URL", hide_env_values = true)]
    amqp_url: Option<String>,
    /// The exchange is `<NAMESPACE>.events`
    #[arg(long, env = "POMBO_NAMESPACE", default_value = "pombo", value_parser = Topology::check_namespace)]
    namespace: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Outcome {
    Accepted {
        id: String,
        duplicate: bool,
        deliveries: u64,
    },
    /// RabbitMQ has it, and Pombo has yet to judge it.
    Published {
        id: String,
    },
    Refused {
        error: String,
        field: Option<String>,
    },
}

impl From<Invalid> for Outcome {
    fn from(cause: Invalid) -> Self {
        Self::Refused { error: cause.to_string(), field: Some(cause.field).filter(|field| !field.is_empty()) }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted { id, duplicate: true, .. } => {
                write!(f, "{id} was accepted before; nothing is sent again.")
            }
            Self::Accepted { id, deliveries: 0, .. } => write!(f, "Accepted {id}, but no endpoint wants it."),
            Self::Accepted { id, deliveries, .. } => {
                write!(f, "Accepted {id}, with {}.", counted(*deliveries, "delivery", "deliveries"))
            }
            Self::Published { id } => write!(f, "Published {id} to the exchange."),
            Self::Refused { error, .. } => f.write_str(error),
        }
    }
}

pub enum Transport {
    Http(Client),
    Exchange(Broker, Box<EventPublisher>),
}

impl Transport {
    pub fn open(server: &Server, exchange: &Exchange) -> Result<Self> {
        if !exchange.exchange {
            return server.client().map(Self::Http);
        }
        let url = exchange.amqp_url.as_deref().context("--exchange needs POMBO_AMQP_URL, or --amqp-url")?;
        let broker = Broker::new(
            url,
            Topology { namespace: exchange.namespace.clone(), ..Topology::default() },
            Default::default(),
        )?;
        let publisher = Box::new(broker.event_publisher());
        Ok(Self::Exchange(broker, publisher))
    }

    /// Returns one outcome for each event.
    pub async fn publish(&mut self, events: &[Event]) -> Result<Vec<Outcome>> {
        match self {
            _ if events.is_empty() => Ok(Vec::new()),
            Self::Http(client) => Ok(post(client, events).await?),
            Self::Exchange(_, publisher) => {
                publisher
                    .publish(events.iter().map(|event| (event.event_type.as_str(), &event.json)))
                    .await?;
                Ok(events.iter().map(|event| Outcome::Published { id: event.id.clone() }).collect())
            }
        }
    }

    pub async fn close(self) {
        if let Self::Exchange(broker, _) = self {
            broker.close().await;
        }
    }
}

#[derive(Serialize)]
struct Batch<'a> {
    events: Vec<&'a Json>,
}

#[derive(Deserialize)]
struct BatchAccepted {
    results: Vec<Outcome>,
}

/// One event can refuse a batch, for its schema or its id, and a proxy can for its size. Halving finds what is at fault
/// and keeps the order.
async fn post(client: &Client, events: &[Event]) -> Result<Vec<Outcome>, Error> {
    let mut outcomes = Vec::new();
    let mut waiting = vec![events];
    while let Some(events) = waiting.pop() {
        let batch = Batch { events: events.iter().map(|event| &event.json).collect() };
        match client.post(&["events", "batch"], &batch).await {
            Ok(BatchAccepted { results }) => outcomes.extend(results),
            Err(Error::Refused { status, .. } | Error::Stranger { status, .. })
                if blames_the_events(status) && events.len() > 1 =>
            {
                let (first, second) = events.split_at(events.len() / 2);
                waiting.extend([second, first]);
            }
            Err(Error::Refused { status, problem }) if blames_the_events(status) => {
                let alone = |text: &str| {
                    text.trim_start_matches("events[0]").trim_start_matches(['.', ':', ' ']).to_owned()
                };
                let field = problem.field.as_deref().map(alone).filter(|field| !field.is_empty());
                outcomes.push(Outcome::Refused { error: alone(&problem.detail), field });
            }
            Err(error) => return Err(error),
        }
    }
    Ok(outcomes)
}

fn blames_the_events(status: StatusCode) -> bool {
    matches!(status, StatusCode::CONFLICT | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY)
}
