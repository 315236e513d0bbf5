//! How each fault is injected.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pombo_testkit::{DnsMode, Process, Proxy, Signal, until};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::sleep;

use super::fault::Fault;
use super::fleet::{Fleet, RETRY_QUEUES, Role};
use super::packs;
use super::record::{Endpoint, Injected};
use super::traffic::Traffic;

/// Makes a default freeze outlast the worker's leases, so that its work is taken over while it lives.
const FREEZE_FACTOR: u32 = 3;
/// Makes the broker's absence, or the bucket's silence, long enough to show whether deliveries go on meanwhile.
const AWAY_FACTOR: u32 = 4;
const CLOCK_ERROR_SECONDS: i64 = 300;
const EXPRESS_QUEUE: &str = "deliver.express";
const JOB_QUEUES: [&str; 5] = [EXPRESS_QUEUE, "deliver", "deliver.bulk", RETRY_QUEUES[0], RETRY_QUEUES[1]];

/// What a fault is aimed at, if that has to be found first.
#[derive(Default)]
struct Target {
    packer: Option<Process>,
    /// The object that has the paused endpoint's latest event.
    object: String,
}

impl Fault {
    /// Sets the scene for the fault.
    async fn aim(self, fleet: &mut Fleet, traffic: &Traffic) -> Result<Target> {
        let mut target = Target::default();
        if self == Self::KillPacker {
            target.packer = Some(fleet.take_packer().await?);
        } else if self == Self::LoseBrokerNode {
            ensure_express_queue_is_on_first_node(fleet).await?;
        } else if self.takes_packs_away() {
            traffic.hold_an_event(fleet).await;
            target.object = packs::latest_object(fleet, Endpoint::Paused.tenant()).await?;
        }
        Ok(target)
    }

    /// Injects the fault, and removes its cause after `outage` if it is of a kind that lasts.
    pub(super) async fn inject(
        self,
        fleet: &mut Fleet,
        traffic: &Traffic,
        outage: Duration,
        rng: &mut StdRng,
    ) -> Result<Injected> {
        // A message that only the broker holds is not yet accepted, so none may be there when it is lost.
        let _quiet_publishers = match self {
            Self::WipeBroker | Self::DeleteQueues => Some(traffic.empty_the_intake(&fleet.api()).await),
            _ => None,
        };
        let victim = rng.random::<u16>().into();
        let is_long = self.takes_broker_away() || self == Self::StallBucket;
        let outage = if is_long { outage * AWAY_FACTOR } else { outage };
        let target = self.aim(fleet, traffic).await?;
        let began = traffic.now();
        match self {
            Self::KillWorker => drop(fleet.take(Role::Worker, victim)),
            Self::KillIngest => drop(fleet.take(Role::Ingest, victim)),
            Self::KillApi => {
                drop(fleet.take(Role::Api, victim));
                // It is the only one, and the pull endpoint's receiver needs it back.
                sleep(outage).await;
                fleet.restore().await?;
            }
            Self::FreezeWorker => {
                let worker = fleet.process(Role::Worker, victim);
                worker.signal(Signal::SIGSTOP);
                sleep(outage * FREEZE_FACTOR).await;
                worker.signal(Signal::SIGCONT);
            }
            Self::ScaleWorkers => {
                fleet.take(Role::Worker, victim).stop().await;
                let extra = fleet.launch(Role::Worker, 0).start().await;
                fleet.restore().await?;
                sleep(outage).await;
                extra.stop().await;
            }
            Self::ClockAhead => skew_clocks(fleet, victim, CLOCK_ERROR_SECONDS, outage).await,
            Self::ClockBehind => skew_clocks(fleet, victim, -CLOCK_ERROR_SECONDS, outage).await,
            Self::SilenceDns | Self::FailDns => {
                fleet.dns.set(if self == Self::SilenceDns { DnsMode::Silent } else { DnsMode::ServFail });
                sleep(outage).await;
                fleet.dns.set(DnsMode::Answer);
            }
            Self::ReadOnlyPostgres => {
                fleet.postgres.set("default_transaction_read_only", "on").await?;
                sleep(outage).await;
                fleet.postgres.set("default_transaction_read_only", "off").await?;
            }
            Self::OpenSnapshot => {
                let sql = fleet.deployment.sql().await;
                sql.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await?;
                sleep(outage).await;
            }
            Self::FailOver => {
                // The link is stalled first, so that no connection learns of the primary's end.
                fleet.postgres_link.stall();
                tokio::join!(fleet.postgres.kill(), sleep(outage));
                let replica = fleet.replica.as_ref().context("the fleet has no replica")?;
                replica.promote().await?;
                // The audit's own queries must leave the silent host too.
                let (user, _) =
                    fleet.deployment.database_url.split_once('@').context("the URL has no user")?;
                let database = &fleet.deployment.namespace;
                fleet.deployment.database_url = format!("{user}@127.0.0.1:{}/{database}", replica.port());
            }
            Self::RestartPostgres | Self::KillPostgres => {
                if self == Self::KillPostgres {
                    fleet.postgres.kill().await;
                }
                tokio::join!(fleet.postgres.stop(), sleep(outage));
                fleet.postgres.restart().await?;
            }
            Self::RestartBroker | Self::KillBroker => {
                if self == Self::KillBroker {
                    fleet.brokers[0].kill().await;
                }
                tokio::join!(fleet.brokers[0].stop(), sleep(outage));
                fleet.brokers[0].restart().await?;
            }
            Self::CutPostgres => disrupt(&fleet.postgres_link, Proxy::cut, outage).await,
            Self::StallPostgres => disrupt(&fleet.postgres_link, Proxy::stall, outage).await,
            Self::CutBroker => disrupt(&fleet.broker_links[0], Proxy::cut, outage).await,
            Self::StallBroker => disrupt(&fleet.broker_links[0], Proxy::stall, outage).await,
            Self::MemoryAlarm => {
                fleet.brokers[0].rabbitmqctl(&["set_vm_memory_high_watermark", "0.0001"]).await?;
                sleep(outage).await;
                fleet.brokers[0].rabbitmqctl(&["set_vm_memory_high_watermark", "0.4"]).await?;
            }
            Self::PurgeQueues => purge_queues(fleet).await,
            Self::DeleteQueues => delete_queues(fleet).await,
            Self::WipeBroker => fleet.brokers[0].restart_empty().await?,
            Self::LoseBrokerNode => {
                tokio::join!(fleet.brokers[0].kill(), sleep(outage));
            }
            Self::KillPacker => drop(target.packer),
            Self::CutBucket => disrupt_bucket(fleet, traffic, Proxy::cut, outage).await,
            Self::StallBucket => disrupt_bucket(fleet, traffic, Proxy::stall, outage).await,
            Self::LoseObject => lose_object(fleet, traffic, &target.object, outage).await,
        }
        Ok(Injected { fault: self, began, ended: traffic.now() })
    }
}

async fn disrupt(link: &Proxy, how: fn(&Proxy), outage: Duration) {
    how(link);
    sleep(outage).await;
    link.restore();
}

async fn purge_queues(fleet: &Fleet) {
    let amqp = fleet.amqp().await;
    for queue in JOB_QUEUES {
        amqp.purge(queue).await;
    }
}

async fn delete_queues(fleet: &Fleet) {
    let amqp = fleet.amqp().await;
    for queue in JOB_QUEUES.into_iter().chain(["intake-2"]) {
        amqp.delete(queue).await;
    }
}

/// A classic queue has no replica, so the loss of a node tests the express queue only if the queue lives there.
async fn ensure_express_queue_is_on_first_node(fleet: &Fleet) -> Result<()> {
    let node = &fleet.brokers[0];
    let queues = node.rabbitmqctl(&["list_queues", "--local", "name"]).await?;
    let is_there = queues.lines().any(|queue| queue.ends_with(EXPRESS_QUEUE));
    ensure!(is_there, "the express queue is not among those of {}:\n{queues}", node.name());
    Ok(())
}

async fn disrupt_bucket(fleet: &Fleet, traffic: &Traffic, how: fn(&Proxy), outage: Duration) {
    how(fleet.bucket.link());
    release_into_outage(fleet, traffic, outage).await;
    fleet.bucket.link().restore();
}

async fn lose_object(fleet: &Fleet, traffic: &Traffic, object: &str, outage: Duration) {
    let bytes = fleet.bucket.read(object).await;
    fleet.bucket.delete(object).await;
    release_into_outage(fleet, traffic, outage).await;
    fleet.bucket.write(object, bytes).await;
}

/// Lets the held event go while its pack is away. Lasts for `outage`, and at least until a worker has missed a pack.
async fn release_into_outage(fleet: &Fleet, traffic: &Traffic, outage: Duration) {
    let earlier = packs::failed_reads(fleet).await;
    traffic.set_paused(fleet, false).await;
    let missed = until("a worker to miss a pack", async || packs::failed_reads(fleet).await > earlier);
    tokio::join!(missed, sleep(outage));
}

/// Runs an ingest and a worker with wrong clocks for `outage`. Leaves their two slots empty.
async fn skew_clocks(fleet: &mut Fleet, victim: usize, clock_error: i64, outage: Duration) {
    let roles = [Role::Ingest, Role::Worker];
    for role in roles {
        fleet.replace(role, victim, |launch| launch.clock_off_by(clock_error)).await;
    }
    sleep(outage).await;
    for role in roles {
        fleet.take(role, victim).stop().await;
    }
}
