//! Pombo as the target of a load: its tenants, and how their events are addressed for each way in.

use std::future::ready;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use pombo_testkit::{Authority, Deployment, Sqs};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::Installation;
use super::settings::SOURCE_EXCHANGE;
use crate::bench::inbound::{self, Signer};
use crate::bench::load::{Envelope, Target};
use crate::bench::payload::EVENT_TYPE;
use crate::bench::scenario::{Intake, Scenario, Way};
use crate::bench::stamp::Stamp;
use crate::bench::svix;
use crate::bench::tracker::Tracker;
use crate::bench::traffic::Sender;
use crate::{exchange, pull};

/// As many as one process serves at a time for a tenant.
const PULLERS: usize = 3;

impl Sender for Installation {
    fn target(&self, scenario: &Scenario) -> Target {
        let Deployment { amqp_url, namespace, .. } = &self.deployment;
        match scenario.intake {
            Intake::Exchange => {
                Target::Exchange { url: amqp_url.clone(), name: format!("{namespace}.events") }
            }
            Intake::Source => Target::Exchange { url: amqp_url.clone(), name: SOURCE_EXCHANGE.into() },
            Intake::Queue => Target::Exchange { url: amqp_url.clone(), name: String::new() },
            Intake::Outbox => Target::Outbox { url: self.servers.database_url() },
            Intake::Sqs => Target::Sqs(self.sqs.clone().expect("the scenario's queue was started")),
            _ => Target::Http {
                authority: self.intake.url().replace("http://", ""),
                token: if let Intake::Svix(_) = scenario.intake { &self.admin } else { &self.publisher }
                    .clone(),
            },
        }
    }

    fn authority(&self) -> Option<&Authority> {
        Some(&self.authority)
    }

    async fn create_tenant(&self, name: &str, urls: Vec<String>, scenario: &Scenario) -> Result<Envelope> {
        if scenario.intake == Intake::Inbound {
            return self.create_connection(name, urls).await;
        }
        if let Intake::Svix(_) = scenario.intake {
            return svix::create_application(&self.api, name, urls).await;
        }
        let fields: Value = serde_json::from_str(scenario.endpoint)?;
        if scenario.way == Way::Pinned {
            let old = json!({"order": "{{data}}", "state": "{{data.status}}"});
            let versions = json!({"versions": {"1": old, "2": "{{data}}"}});
            self.api.put(&format!("/v1/event-types/{EVENT_TYPE}"), versions).await.expect(200);
        }
        for url in urls.into_iter().filter(|_| !matches!(scenario.way, Way::Pull | Way::Amqp)) {
            let mut endpoint = fields.clone();
            for (name, value) in fields_of(scenario.way).as_object().into_iter().flatten() {
                endpoint[name] = value.clone();
            }
            endpoint["url"] = url.into();
            if scenario.transformed {
                endpoint["filter"] = json!({"data.status": "paid", "type": {"$ne": "order.canceled"}});
                endpoint["template"] = json!({"note": "{{type}} is {{data.status}}", "order": "{{data}}"});
            }
            self.api.create_endpoint(name, endpoint).await;
        }
        let opening = match scenario.intake {
            Intake::Source => format!(r#"{{"account_id":"{name}","order":"#),
            _ if fields["ordered"] == true => format!(r#"{{"tenant":"{name}","key":"one","data":"#),
            _ => format!(r#"{{"tenant":"{name}","data":"#),
        };
        Ok(Envelope { path: "/v1/events".parse()?, opening, type_field: "type", signer: None })
    }

    async fn start_fetching(
        &self,
        name: &str,
        scenario: &Scenario,
        tracker: &Arc<Tracker>,
    ) -> Result<JoinSet<()>> {
        let tracker = tracker.clone();
        let take = move |body: &[u8]| {
            if let Some(stamp) = Stamp::find(body) {
                tracker.arrived(stamp, 0);
            }
        };
        let mut fetchers = JoinSet::new();
        if scenario.way == Way::Pull {
            let endpoint = self.api.create_endpoint(name, json!({"kind": "pull"})).await;
            for take in vec![take; PULLERS] {
                fetchers.spawn(pull::receive(self.api.clone(), endpoint.clone(), move |event| {
                    take(event.body.as_bytes())
                }));
            }
        } else if scenario.way == Way::Amqp {
            let url = &self.deployment.amqp_url;
            let messages = exchange::consume(url, name).await?;
            fetchers.spawn(messages.for_each(move |message| {
                take(&message.data);
                ready(())
            }));
            self.api
                .create_endpoint(
                    name,
                    json!({"kind": "amqp", "url": url, "exchange": "", "routing_key": name}),
                )
                .await;
        }
        Ok(fetchers)
    }
}

fn fields_of(way: Way) -> Value {
    match way {
        Way::Post | Way::Pull | Way::Amqp => json!({}),
        Way::Pinned => json!({"version": "1"}),
        Way::Form => json!({"method": "PUT", "encoding": "form"}),
        Way::Batches => json!({"batch": {"max_events": 100, "max_wait_ms": 100}}),
        Way::Chat => json!({"format": "slack", "rate_limit": 100_000}),
        Way::Sqs => json!({"kind": "sqs", "aws": Sqs::key()}),
        Way::S3 => json!({"kind": "s3", "aws": Sqs::key()}),
    }
}

impl Installation {
    /// All tenants' posts go to the platform's endpoints, which are created with the first connection.
    async fn create_connection(&self, tenant: &str, urls: Vec<String>) -> Result<Envelope> {
        if self.api.list(&format!("/v1/tenants/{}/endpoints", inbound::PLATFORM)).await.is_empty() {
            for url in urls {
                let endpoint = json!({"url": url, "event_types": [inbound::NOTICE]});
                self.api.create_endpoint(inbound::PLATFORM, endpoint).await;
            }
        }
        let path = format!("/v1/tenants/{tenant}/connections");
        let connection = self.api.post(&path, json!({"name": "load"})).await.expect(201);
        let text = |field| connection[field].as_str().with_context(|| format!("a connection has no {field}"));
        Ok(Envelope {
            path: format!("/in/{}", text("id")?).parse()?,
            opening: r#"{"data":"#.into(),
            type_field: "type",
            signer: Some(Signer::new(text("secret")?)?),
        })
    }
}
