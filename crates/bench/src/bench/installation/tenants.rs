//! Pombo as the target of a load: its tenants, and how their events are addressed for each way in.

use anyhow::{Context, Result};
use pombo_testkit::{Authority, Deployment};
use serde_json::{Value, json};

use super::Installation;
use super::settings::SOURCE_EXCHANGE;
use crate::bench::inbound::{self, Signer};
use crate::bench::load::{Envelope, Target};
use crate::bench::scenario::{Intake, Scenario};
use crate::bench::traffic::Sender;

impl Sender for Installation {
    fn target(&self, scenario: &Scenario) -> Target {
        let Deployment { amqp_url, namespace, .. } = &self.deployment;
        match scenario.intake {
            Intake::Exchange => {
                Target::Exchange { url: amqp_url.clone(), name: format!("{namespace}.events") }
            }
            Intake::Source => Target::Exchange { url: amqp_url.clone(), name: SOURCE_EXCHANGE.into() },
            _ => Target::Http {
                authority: self.intake.url().replace("http://", ""),
                token: self.publisher.clone(),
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
        let fields: Value = serde_json::from_str(scenario.endpoint)?;
        for url in urls {
            let mut endpoint = fields.clone();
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
