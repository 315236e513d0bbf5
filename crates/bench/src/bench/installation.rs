//! Pombo as one scenario runs it: servers of its own, and a process for each role.
//!
//! Settings are the defaults, but for the allowance to deliver to loopback and what the scenario is about.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use pombo_testkit::{ADMIN_KEY, Api, Authority, Deployment, Process, Servers};
use serde_json::json;

use super::load::{Door, EVENT_TYPE, Envelope};
use super::scenario::{Intake, Scenario, Setting};
use super::traffic::Sender;
use super::usage::Meter;

/// The default schedule would add its first delay to the measured time.
const SOON: &str = "[profiles.soon]\nextends = 'standard'\nretry = ['100ms', '100ms']";
const RETENTIONS_IN_A_SOAK: u32 = 10;
const SHORTEST_RETENTION: Duration = Duration::from_secs(10);

// Fields drop in this order, so the processes end before their servers.
pub struct Installation {
    pub api: Api,
    pub workers: Vec<Process>,
    ingest: Process,
    management: Process,
    deployment: Deployment,
    authority: Authority,
    servers: Servers,
}

impl Installation {
    pub async fn start(binary: &Path, scenario: &Scenario) -> Self {
        let (servers, authority) = (Servers::start().await, Authority::generate());
        let deployment = Deployment::on(binary, &servers.database_url(), &servers.amqp_url()).await;
        let deployment = deployment.with(|all| match scenario {
            Scenario { https: true, .. } => all.env("SSL_CERT_FILE", authority.file()),
            Scenario { failing: true, .. } => all.toml(SOON).env("POMBO_DEFAULT_PROFILE", "soon"),
            Scenario { setting: Setting::ShortRetention, duration, .. } => {
                let retention = (*duration / RETENTIONS_IN_A_SOAK).max(SHORTEST_RETENTION);
                all.env("POMBO_RETENTION", format!("{}s", retention.as_secs()))
            }
            _ => all,
        });
        let (management, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
        let api = management.api();
        let mut pombo = Self { api, workers: Vec::new(), ingest, management, deployment, authority, servers };
        for _ in 0..scenario.workers {
            pombo.add_worker().await;
        }
        pombo
    }

    pub async fn add_worker(&mut self) {
        self.workers.push(self.deployment.start("worker").await);
    }

    /// In the order of [`super::report::PROCESSES`].
    pub fn meters(&self) -> [Meter; 6] {
        [
            Meter::trees([self.ingest.pid()]),
            Meter::trees(self.workers.iter().map(Process::pid)),
            Meter::trees([self.management.pid()]),
            Meter::trees(self.servers.postgres.pid()),
            Meter::trees(self.servers.rabbitmq.pid()),
            Meter::own(),
        ]
    }

    /// Tables and indexes, without the write-ahead log.
    pub async fn database_bytes(&self) -> Result<i64> {
        let size = "SELECT pg_database_size(current_database())";
        Ok(self.deployment.sql().await.query_one(size, &[]).await?.get(0))
    }

    /// Whether the workers have taken every job from the work queues.
    pub async fn queues_are_empty(&self) -> bool {
        let amqp = self.deployment.amqp().await;
        amqp.depth("deliver").await == 0 && amqp.depth("deliver.bulk").await == 0
    }

    /// The warnings and errors that the processes have logged.
    pub fn complaints(&self) -> Vec<String> {
        let processes = self.workers.iter().chain([&self.ingest, &self.management]);
        let is_complaint = |line: &&str| [r#""WARN""#, r#""ERROR""#].iter().any(|level| line.contains(level));
        let of = |process: &Process| process.stderr().lines().filter(is_complaint).map(Into::into).collect();
        processes.flat_map::<Vec<String>, _>(of).collect()
    }
}

impl Sender for Installation {
    fn door(&self, scenario: &Scenario) -> Door {
        let Deployment { amqp_url, namespace, .. } = &self.deployment;
        match scenario.intake {
            Intake::Exchange => Door::Exchange { url: amqp_url.clone(), name: format!("{namespace}.events") },
            _ => Door::Http { authority: self.ingest.url().replace("http://", ""), token: ADMIN_KEY.into() },
        }
    }

    fn authority(&self) -> Option<&Authority> {
        Some(&self.authority)
    }

    async fn create_tenant(&self, name: &str, urls: Vec<String>, scenario: &Scenario) -> Result<Envelope> {
        for url in urls {
            let mut endpoint = json!({"url": url});
            if scenario.transformed {
                endpoint["filter"] = json!({"data.status": "paid", "type": {"$ne": "order.canceled"}});
                endpoint["template"] = json!({"note": "{{type}} is {{data.status}}", "order": "{{data}}"});
            }
            self.api.create_endpoint(name, endpoint).await;
        }
        Ok(Envelope {
            path: "/v1/events".parse()?,
            opening: format!(r#"{{"tenant":"{name}","type":"{EVENT_TYPE}","data":"#),
        })
    }
}
