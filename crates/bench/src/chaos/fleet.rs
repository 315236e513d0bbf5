//! The processes under test, and their servers, which they reach through links that can be cut.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use pombo_devstack::{Postgres, RabbitMq, free_port};
use pombo_testkit::{ADMIN_KEY, Amqp, Api, Bucket, Deployment, Dns, Launch, Process, Proxy, Servers};
use tempfile::TempDir;
use tokio::time::timeout;

use super::upload_trap::UploadTrap;
use crate::outbox::Outbox;
use crate::sqs::SqsQueue;

pub const RETRY_QUEUES: [&str; 2] = ["retry.1s", "retry.3s"];
/// A profile whose retries come after their event is packed.
pub const UNHURRIED: &str = "unhurried";
/// The one name that the fleet's resolver knows. The name resolves to loopback.
pub const RECEIVER_NAME: &str = "receiver.chaos.example";
/// The queue that a source reads. Its publisher declares it.
pub const PLATFORM_QUEUE: &str = "platform";
const CLUSTER_NODES: usize = 3;
const PROFILES: &str = "
    [profiles.brisk]
    extends = 'standard'
    timeout = '5s'
    retry = ['1s', '1s', '1s', '1s']

    [profiles.unhurried]
    extends = 'brisk'
    retry = ['3s', '3s', '3s', '3s']";
const UPLOAD_WITHIN: Duration = Duration::from_secs(60);
const ROLES: [Role; 6] = [Role::Ingest, Role::Ingest, Role::Api, Role::Worker, Role::Worker, Role::Worker];

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Ingest,
    Api,
    Worker,
}

/// The servers of a fleet.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Layout {
    Single,
    /// Postgres has a replica, which is the second host of the fleet's URL.
    Replica,
    /// The broker has several nodes.
    Cluster,
}

/// A place for one process in the fleet. A slot keeps its port when its process is replaced.
struct Slot {
    role: Role,
    port: u16,
    process: Option<Process>,
}

// Fields drop in this order, so the processes end before their servers.
pub struct Fleet {
    slots: Vec<Slot>,
    pub deployment: Deployment,
    pub dns: Dns,
    pub postgres_link: Proxy,
    pub broker_links: Vec<Proxy>,
    upload_trap: UploadTrap,
    pub bucket: Bucket,
    pub postgres: Postgres,
    pub replica: Option<Postgres>,
    pub brokers: Vec<RabbitMq>,
    /// The platform's own database, with its outbox, and a customer's own broker.
    pub elsewhere: Servers,
    pub sqs: SqsQueue,
    _dir: TempDir,
}

impl Fleet {
    /// The processes are spread over the broker's nodes, and the first node leads every queue.
    pub async fn start(binary: &Path, layout: Layout) -> Result<Self> {
        let nodes = if layout == Layout::Cluster { CLUSTER_NODES } else { 1 };
        let dir = TempDir::with_prefix("pombo-chaos-")?;
        let postgres_dir = dir.path().join("postgres");
        let broker_dir = dir.path().join("rabbitmq");
        let (postgres, brokers, elsewhere) = tokio::join!(
            Postgres::start(&postgres_dir),
            RabbitMq::start_cluster(&broker_dir, nodes),
            Servers::start()
        );
        let (postgres, brokers) = (postgres?, brokers?);
        let outbox = Outbox::create(&elsewhere.database_url()).await?;
        let sqs = SqsQueue::start().await?;
        let postgres_link = Proxy::before(&postgres.url()).await;
        let broker_links = join_all(brokers.iter().map(async |node| Proxy::before(&node.url()).await)).await;

        let deployment = Deployment::on(binary, postgres_link.url(), broker_links[0].url()).await;
        let dns = Dns::start().await;
        dns.add(RECEIVER_NAME, "127.0.0.1");
        let bucket = Bucket::start().await;
        let upload_trap = UploadTrap::before(bucket.link().url(), ROLES.len()).await?;
        let mut deployment = deployment.with(|all| {
            bucket
                .configure(sqs.configure(all))
                .toml(&outbox)
                .toml(&format!("[[sources]]\nname = 'queue'\nqueue = '{PLATFORM_QUEUE}'"))
                .toml(PROFILES)
                .env("POMBO_DEFAULT_PROFILE", "brisk")
                .env("POMBO_DNS_SERVERS", dns.address())
                .env("POMBO_PACK_AFTER", "1s")
        });
        let mut replica = None;
        if layout == Layout::Replica {
            let port = replica.insert(postgres.start_replica(&dir.path().join("replica")).await?).port();
            let (first, database) =
                deployment.database_url.rsplit_once('/').context("the URL has no path")?;
            let both = format!("{first},127.0.0.1:{port}/{database}?target_session_attrs=read-write");
            deployment = deployment.with(|all| all.env("POMBO_DATABASE_URL", both));
        }
        deployment.injects_faults();
        let migration = deployment.launch("migrate").run().await;
        anyhow::ensure!(migration.status.success(), "pombo migrate failed: {}", migration.stderr);

        let empty_slot = |role| Ok(Slot { role, port: free_port()?, process: None });
        let slots = ROLES.into_iter().map(empty_slot).collect::<Result<_>>()?;
        let mut fleet = Self {
            slots,
            deployment,
            dns,
            postgres_link,
            broker_links,
            upload_trap,
            bucket,
            postgres,
            replica,
            brokers,
            elsewhere,
            sqs,
            _dir: dir,
        };
        fleet.restore().await?;
        Ok(fleet)
    }

    /// Restarts a lost node, and fills each empty slot. A process that still runs is never restarted.
    pub async fn restore(&mut self) -> Result<()> {
        for node in self.brokers.iter_mut().filter(|node| node.pid().is_none()) {
            node.restart().await?;
        }
        for index in 0..self.slots.len() {
            if self.slots[index].process.is_none() {
                self.fill(index, |launch| launch).await;
            }
        }
        Ok(())
    }

    /// Stops one of the processes of a role, and starts another in its slot with a `change`.
    pub async fn replace(&mut self, role: Role, pick: usize, change: impl FnOnce(Launch) -> Launch) {
        self.take(role, pick).stop().await;
        self.fill(self.pick(role, pick), change).await;
    }

    async fn fill(&mut self, index: usize, change: impl FnOnce(Launch) -> Launch) {
        let Slot { role, port, .. } = self.slots[index];
        let launch = self
            .launch(role, index)
            .env("POMBO_LISTEN", format!("127.0.0.1:{port}"))
            .env("AWS_ENDPOINT_URL", self.upload_trap.url(index));
        self.slots[index].process = Some(change(launch).start().await);
    }

    /// The process is given every node, and tries `node` first.
    pub fn launch(&self, role: Role, node: usize) -> Launch {
        let links = self.broker_links.iter().cycle().skip(node).take(self.broker_links.len());
        let urls: Vec<_> = links.map(Proxy::url).collect();
        self.deployment.launch(role.into()).env("POMBO_AMQP_URL", urls.join(","))
    }

    /// One of the processes of a role, picked by any number.
    pub fn process(&self, role: Role, pick: usize) -> &Process {
        self.slots[self.pick(role, pick)].process.as_ref().expect("the fleet is restored between faults")
    }

    /// Like [`Self::process`], but takes the process and leaves its slot empty. Dropping the process kills it.
    pub fn take(&mut self, role: Role, pick: usize) -> Process {
        let index = self.pick(role, pick);
        self.slots[index].process.take().expect("the fleet is restored between faults")
    }

    /// Waits until the bucket has stored a worker's upload, and takes that worker, which never gets the answer.
    pub async fn take_packer(&mut self) -> Result<Process> {
        let index = timeout(UPLOAD_WITHIN, self.upload_trap.catch()).await.context("no worker packs")??;
        self.slots[index].process.take().context("the worker that packs is gone")
    }

    /// The running processes of a role.
    pub fn processes(&self, role: Role) -> impl Iterator<Item = &Process> {
        self.slots.iter().filter(move |slot| slot.role == role).filter_map(|slot| slot.process.as_ref())
    }

    fn pick(&self, role: Role, pick: usize) -> usize {
        let slots: Vec<_> = (0..self.slots.len()).filter(|&index| self.slots[index].role == role).collect();
        slots[pick % slots.len()]
    }

    pub fn clients(&self, role: Role) -> Vec<Api> {
        let client = |slot: &Slot| Api::new(&format!("http://127.0.0.1:{}", slot.port), ADMIN_KEY);
        self.slots.iter().filter(|slot| slot.role == role).map(client).collect()
    }

    pub fn api(&self) -> Api {
        self.process(Role::Api, 0).api()
    }

    pub async fn amqp(&self) -> Amqp {
        self.deployment.amqp().await
    }

    /// The URL of the broker's last node, past the links.
    pub fn publishers_broker_url(&self) -> String {
        self.brokers[self.brokers.len() - 1].url()
    }

    pub fn exchange_name(&self) -> String {
        format!("{}.events", self.deployment.namespace)
    }

    /// The logs of the processes that are running.
    pub fn logs(&self) -> String {
        let log = |slot: &Slot| {
            Some(format!("--- {}\n{}", <&str>::from(slot.role), slot.process.as_ref()?.stderr()))
        };
        self.slots.iter().filter_map(log).collect()
    }

    /// Waits for the servers to end, or they would write to their folder while it is being removed.
    pub async fn stop(mut self) {
        self.slots.clear();
        if let Some(replica) = &mut self.replica {
            replica.stop().await;
        }
        tokio::join!(self.postgres.stop(), join_all(self.brokers.iter_mut().map(RabbitMq::kill)));
    }
}
