//! Pombo as one scenario runs it: servers of its own, and the processes of its layout.
//!
//! Settings are the defaults, but for the allowance to deliver to loopback and what the scenario is about.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use pombo_testkit::{Api, Authority, Deployment, Process, Servers, until_within};
use serde_json::{Value, json};

use super::load::{EVENT_TYPE, Envelope, Target};
use super::reading::{Meters, Part};
use super::scenario::{Cost, Intake, Layout, Scenario, Setting};
use super::traffic::Sender;

/// A profile that retries at once. The default schedule would add its first delay to the measured time.
const SOON: &str = "[profiles.soon]\nextends = 'standard'\nretry = ['100ms', '100ms']";
/// A profile that keeps retrying a receiver that is down, where `standard` would open its circuit.
const STUBBORN: &str = "[profiles.stubborn]\nextends = 'standard'\ncircuit_breaker = false\n\
                        retry = ['30s', '30s', '30s', '30s', '30s', '30s', '30s', '30s']";
const RETENTIONS_PER_SOAK: u32 = 10;
const LAST_RESULTS_WITHIN: Duration = Duration::from_secs(60);
const SHORTEST_RETENTION: Duration = Duration::from_secs(10);

// Fields drop in this order, so the processes end before their servers.
pub struct Installation {
    pub api: Api,
    /// A stored key, which costs a lookup that the admin key does not.
    publisher: String,
    workers: Vec<Process>,
    /// The process that takes events, and its role.
    pub intake: Process,
    intake_role: Part,
    /// The `api` process, if the roles are apart.
    management: Option<Process>,
    deployment: Deployment,
    authority: Authority,
    servers: Servers,
}

impl Installation {
    pub async fn start(binary: &Path, scenario: &Scenario) -> Self {
        let servers = Servers::start().await;
        let authority = Authority::generate();
        let deployment = Deployment::on(binary, &servers.database_url(), &servers.amqp_url()).await;
        // A rescue under overload is reported among the warnings, and must not cost the run its figures.
        deployment.injects_faults();
        let deployment = deployment.with(|all| all.without("POMBO_THREADS")).with(|all| match scenario {
            Scenario { https: true, .. } => all.env("SSL_CERT_FILE", authority.file()),
            Scenario { failing: true, .. } => all.toml(SOON).env("POMBO_DEFAULT_PROFILE", "soon"),
            Scenario { setting: Setting::ShortRetention, duration, .. } => {
                let retention = (*duration / RETENTIONS_PER_SOAK).max(SHORTEST_RETENTION);
                all.env("POMBO_RETENTION", format!("{}s", retention.as_secs()))
            }
            _ => all,
        });
        let deployment = deployment.with(|all| match scenario.setting {
            Setting::Costly(Cost::Retries, _) => all.toml(STUBBORN),
            _ => all,
        });
        let (intake_role, worker_count) = match (scenario.layout, scenario.setting) {
            (Layout::OneProcess, _) => (Part::Serve, 0),
            // Only in one process do edits and events share a pool of connections.
            (Layout::Roles { workers }, Setting::Costly(Cost::ParallelEdits, _)) => (Part::Serve, workers),
            (Layout::Roles { workers }, _) => (Part::Ingest, workers),
        };
        let intake = deployment.start(intake_role.into()).await;
        let management = match scenario.layout {
            Layout::OneProcess => None,
            Layout::Roles { .. } => Some(deployment.start("api").await),
        };
        let workers = join_all((0..worker_count).map(|_| deployment.start("worker"))).await;
        let api = management.as_ref().unwrap_or(&intake).api();
        let key = api.post("/v1/keys", json!({"name": "load", "role": "publisher"})).await.expect(201);
        let publisher = key["key"].as_str().unwrap_or_default().to_owned();
        Self { api, publisher, workers, intake, intake_role, management, deployment, authority, servers }
    }

    /// The process that takes management calls.
    pub fn management(&self) -> &Process {
        self.management.as_ref().unwrap_or(&self.intake)
    }

    pub async fn add_worker(&mut self) {
        self.workers.push(self.deployment.start("worker").await);
    }

    pub async fn stop_workers(&mut self) {
        for worker in self.workers.drain(..) {
            worker.stop().await;
        }
    }

    /// Runs `statement` in a transaction, which keeps its snapshot and its locks until the result is dropped.
    pub async fn open_transaction(&self, statement: &str) -> Result<impl Send + use<>> {
        let sql = self.deployment.sql().await;
        sql.batch_execute(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {statement}")).await?;
        Ok(sql)
    }

    /// Whether no waiting delivery meets an SQL condition.
    pub async fn none_waits(&self, condition: &str) -> bool {
        let search = format!("SELECT FROM waiting WHERE {condition} LIMIT 1");
        self.deployment.sql().await.query(&search, &[]).await.is_ok_and(|rows| rows.is_empty())
    }

    pub fn meters(&self) -> Meters {
        Meters::start([
            (self.intake_role, vec![self.intake.pid()]),
            (Part::Worker, self.workers.iter().map(Process::pid).collect()),
            (Part::Api, self.management.iter().map(Process::pid).collect()),
            (Part::Postgres, Vec::from_iter(self.servers.postgres.pid())),
            (Part::RabbitMq, Vec::from_iter(self.servers.rabbitmq.pid())),
        ])
    }

    /// The size of the tables and indexes, without the write-ahead log.
    pub async fn database_bytes(&self) -> Result<i64> {
        let size = "SELECT pg_database_size(current_database())";
        Ok(self.deployment.sql().await.query_one(size, &[]).await?.get(0))
    }

    /// Waits until no delivery of the tenants with this prefix could be sent again, and counts their logged attempts.
    pub async fn logged_attempts(&self, prefix: &str) -> Result<u64> {
        const THEIRS: &str = "endpoint IN (SELECT key FROM endpoints WHERE starts_with(tenant, $1))";
        let sql = self.deployment.sql().await;
        let waiting = format!("SELECT FROM waiting WHERE {THEIRS} LIMIT 1");
        let ended = async || sql.query(&waiting, &[&prefix]).await.is_ok_and(|rows| rows.is_empty());
        until_within(LAST_RESULTS_WITHIN, "every delivery to be recorded", ended).await;
        let count =
            sql.query_one(&format!("SELECT count(*) FROM attempts WHERE {THEIRS}"), &[&prefix]).await?;
        Ok(count.get::<_, i64>(0).unsigned_abs())
    }

    /// Whether the workers have taken every job from the work queues.
    pub async fn queues_are_empty(&self) -> bool {
        let amqp = self.deployment.amqp().await;
        amqp.depth("deliver").await == 0 && amqp.depth("deliver.bulk").await == 0
    }

    /// The warnings and errors that the processes have logged.
    pub fn warnings(&self) -> Vec<String> {
        let processes = self.workers.iter().chain([&self.intake]).chain(&self.management);
        let is_warning = |line: &&str| [r#""WARN""#, r#""ERROR""#].iter().any(|level| line.contains(level));
        let of = |process: &Process| process.stderr().lines().filter(is_warning).map(Into::into).collect();
        processes.flat_map::<Vec<String>, _>(of).collect()
    }
}

impl Sender for Installation {
    fn target(&self, scenario: &Scenario) -> Target {
        let Deployment { amqp_url, namespace, .. } = &self.deployment;
        match scenario.intake {
            Intake::Exchange => {
                Target::Exchange { url: amqp_url.clone(), name: format!("{namespace}.events") }
            }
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
        let fields: Value = serde_json::from_str(scenario.endpoint)?;
        let key = if fields["ordered"] == true { r#""key":"one","# } else { "" };
        for url in urls {
            let mut endpoint = fields.clone();
            endpoint["url"] = url.into();
            if scenario.transformed {
                endpoint["filter"] = json!({"data.status": "paid", "type": {"$ne": "order.canceled"}});
                endpoint["template"] = json!({"note": "{{type}} is {{data.status}}", "order": "{{data}}"});
            }
            self.api.create_endpoint(name, endpoint).await;
        }
        Ok(Envelope {
            path: "/v1/events".parse()?,
            opening: format!(r#"{{"tenant":"{name}",{key}"type":"{EVENT_TYPE}","data":"#),
        })
    }
}
