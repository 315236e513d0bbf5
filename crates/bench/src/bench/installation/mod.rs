//! Pombo as one scenario runs it: servers of its own, and the processes of its layout.

mod database;
mod page_cache;
mod settings;
mod tenants;

use std::path::Path;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use lapin::ExchangeKind;
use lapin::options::QueueDeclareOptions;
use pombo_testkit::{Api, Authority, Bucket, Deployment, Process, Proxy, Servers, Signal};
use serde_json::json;

use super::payload::EVENT_TYPE;
use super::reading::{Meters, Part};
use super::scenario::{Cost, Intake, Layout, Scenario, Setting, Store};
use crate::outbox::Outbox;
use crate::sqs::SqsQueue;
pub use database::Database;
use settings::{SOURCE_EXCHANGE, SOURCE_QUEUE};

const WORK_QUEUES: [&str; 3] = ["deliver", "deliver.bulk", "deliver.express"];

// Fields drop in this order, so the processes end before their servers.
pub struct Installation {
    pub api: Api,
    /// A stored key, which costs a lookup that the admin key does not.
    publisher: String,
    /// A key that can also create applications, as a token of Svix can.
    admin: String,
    workers: Vec<Process>,
    /// The process that takes events, and its role.
    pub intake: Process,
    intake_role: Part,
    /// The `api` process, if the roles are apart.
    management: Option<Process>,
    deployment: Deployment,
    authority: Authority,
    _links: Vec<Proxy>,
    pub bucket: Option<Bucket>,
    sqs: Option<SqsQueue>,
    servers: Servers,
}

impl Installation {
    pub async fn start(binary: &Path, scenario: &Scenario) -> Result<Self> {
        let servers = Servers::start().await;
        let authority = Authority::generate();
        let mut deployment = Deployment::on(binary, &servers.database_url(), &servers.amqp_url())
            .await
            .with(|all| settings::apply(all, scenario, &authority));
        // A rescue under overload is reported among the warnings, and must not cost the run its figures.
        deployment.injects_faults();

        let mut links = Vec::new();
        if let Setting::Distant { round_trip } = scenario.setting {
            let postgres = Proxy::delayed(&deployment.database_url, round_trip).await;
            let rabbitmq = Proxy::delayed(&deployment.amqp_url, round_trip).await;
            deployment = deployment.with(|all| {
                all.env("POMBO_DATABASE_URL", postgres.url()).env("POMBO_AMQP_URL", rabbitmq.url())
            });
            links = vec![postgres, rabbitmq];
        }
        let mut bucket = None;
        if scenario.store() == Some(Store::Bucket) {
            let bucket = bucket.insert(Bucket::start().await);
            deployment = deployment.with(|all| bucket.configure(all));
        }
        let (deployment, sqs) = with_source(deployment, &servers, scenario.intake).await?;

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
        if scenario.intake == Intake::Source {
            deployment.amqp().await.wait_for_consumers(SOURCE_QUEUE, 1).await;
        }

        let api = management.as_ref().unwrap_or(&intake).api();
        let key = async |role| {
            let created = api.post("/v1/keys", json!({"name": "load", "role": role})).await.expect(201);
            created["key"].as_str().unwrap_or_default().to_owned()
        };
        let (publisher, admin) = (key("publisher").await, key("admin").await);
        Ok(Self {
            api,
            publisher,
            admin,
            workers,
            intake,
            intake_role,
            management,
            deployment,
            authority,
            _links: links,
            bucket,
            sqs,
            servers,
        })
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

    /// Restarts Postgres and the one `pombo serve`, which empties their caches.
    pub async fn restart(&mut self) -> Result<()> {
        self.intake.signal(Signal::SIGTERM);
        self.intake.wait_for_exit().await;
        self.servers.postgres.restart().await?;
        self.intake = self.deployment.start(self.intake_role.into()).await;
        self.api = self.management().api();
        Ok(())
    }

    /// Has the next read of any file of Postgres or of the bucket go to the disk.
    pub fn evict_files(&self) -> Result<()> {
        if !page_cache::CAN_EVICT {
            return Ok(());
        }
        page_cache::evict_postgres(self.servers.postgres.pid().context("Postgres is not running")?)?;
        self.bucket.iter().try_for_each(|bucket| page_cache::evict_minio(bucket.pid()))
    }

    pub fn database(&self) -> Database<'_> {
        Database(&self.deployment)
    }

    pub fn meters(&self) -> Meters {
        Meters::start([
            (self.intake_role, vec![self.intake.pid()]),
            (Part::Worker, self.workers.iter().map(Process::pid).collect()),
            (Part::Api, self.management.iter().map(Process::pid).collect()),
            (Part::Postgres, Vec::from_iter(self.servers.postgres.pid())),
            (Part::RabbitMq, Vec::from_iter(self.servers.rabbitmq.pid())),
            (Part::Minio, self.bucket.iter().map(Bucket::pid).collect()),
        ])
    }

    /// Whether the workers have taken every job from the work queues.
    pub async fn queues_are_empty(&self) -> bool {
        let amqp = self.deployment.amqp().await;
        join_all(WORK_QUEUES.map(|queue| amqp.depth(queue))).await.iter().all(|&depth| depth == 0)
    }

    /// The warnings and errors that the processes have logged.
    pub fn warnings(&self) -> Vec<String> {
        let processes = self.workers.iter().chain([&self.intake]).chain(&self.management);
        let is_warning = |line: &&str| [r#""WARN""#, r#""ERROR""#].iter().any(|level| line.contains(level));
        let of = |process: &Process| process.stderr().lines().filter(is_warning).map(Into::into).collect();
        processes.flat_map::<Vec<String>, _>(of).collect()
    }
}

/// Makes what the platform publishes to, if that is its own.
async fn with_source(
    deployment: Deployment,
    servers: &Servers,
    intake: Intake,
) -> Result<(Deployment, Option<SqsQueue>)> {
    let channel = &deployment.amqp().await.channel;
    let source = match intake {
        Intake::Source => {
            channel
                .exchange_declare(
                    SOURCE_EXCHANGE.into(),
                    ExchangeKind::Topic,
                    Default::default(),
                    Default::default(),
                )
                .await?;
            settings::SOURCE.to_owned()
        }
        Intake::Queue => {
            // The default exchange takes a message to the queue that its routing key names.
            channel
                .queue_declare(EVENT_TYPE.into(), QueueDeclareOptions::durable(), Default::default())
                .await?;
            format!("[[sources]]\nname = 'queue'\nqueue = '{EVENT_TYPE}'")
        }
        Intake::Outbox => Outbox::create(&servers.database_url()).await?,
        Intake::Sqs => {
            let queue = SqsQueue::start().await?;
            return Ok((deployment.with(|all| queue.configure(all)), Some(queue)));
        }
        _ => return Ok((deployment, None)),
    };
    Ok((deployment.with(|all| all.toml(&source)), None))
}
