//! The faults, and how each is injected.

use std::time::Duration;

use anyhow::{Context, Result};
use pombo_testkit::{DnsMode, Proxy, Signal};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::sleep;

use super::fleet::{Fleet, Layout, RETRY_QUEUE, Role};
use super::record::Injected;
use super::traffic::Traffic;

/// Makes a default freeze outlast the worker's leases, so that its work is taken over while it lives.
const FREEZE_FACTOR: u32 = 3;
/// Makes the broker's absence long enough to show whether deliveries go on without it.
const AWAY_FACTOR: u32 = 4;
const CLOCK_ERROR_SECONDS: i64 = 300;
const JOB_QUEUES: [&str; 3] = ["deliver", "deliver.bulk", RETRY_QUEUE];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    KillWorker,
    KillIngest,
    KillApi,
    FreezeWorker,
    /// SIGTERM to a worker, two new ones, and SIGTERM to one of those
    ScaleWorkers,
    /// An ingest and a worker are replaced by ones whose clocks are five minutes ahead
    ClockAhead,
    /// The same, five minutes behind
    ClockBehind,
    /// Our resolver stops answering
    SilenceDns,
    /// Our resolver answers every query with SERVFAIL
    FailDns,
    RestartPostgres,
    KillPostgres,
    /// Connections are closed, and new ones refused
    CutPostgres,
    /// Connections stay open, and carry nothing
    StallPostgres,
    ReadOnlyPostgres,
    /// A transaction keeps its snapshot, as a backup does
    OpenSnapshot,
    /// The first host of the URL goes silent for good, and its synchronous replica is promoted
    FailOver,
    RestartBroker,
    KillBroker,
    CutBroker,
    StallBroker,
    MemoryAlarm,
    PurgeQueues,
    DeleteQueues,
    /// The broker is killed, and comes back empty
    WipeBroker,
    /// Of three nodes, the one that leads every queue is killed
    LoseBrokerNode,
}

impl Fault {
    /// The servers that the fault needs.
    pub(super) fn layout(self) -> Layout {
        match self {
            Self::FailOver => Layout::Replica,
            Self::LoseBrokerNode => Layout::Cluster,
            _ => Layout::Single,
        }
    }

    /// Whether the broker takes no job for as long as the fault lasts.
    pub(super) fn takes_broker_away(self) -> bool {
        matches!(
            self,
            Self::RestartBroker | Self::KillBroker | Self::CutBroker | Self::StallBroker | Self::MemoryAlarm
        )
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
        let _quiet_exchange = match self {
            Self::WipeBroker | Self::DeleteQueues => Some(traffic.empty_the_intake(&fleet.api()).await),
            _ => None,
        };
        let victim = rng.random::<u16>().into();
        let outage = if self.takes_broker_away() { outage * AWAY_FACTOR } else { outage };
        let began = traffic.now();
        match self {
            Self::KillWorker => drop(fleet.take(Role::Worker, victim)),
            Self::KillIngest => drop(fleet.take(Role::Ingest, victim)),
            Self::KillApi => drop(fleet.take(Role::Api, victim)),
            Self::FreezeWorker => {
                let worker = fleet.process(Role::Worker, victim);
                worker.signal(Signal::SIGSTOP);
                sleep(outage * FREEZE_FACTOR).await;
                worker.signal(Signal::SIGCONT);
            }
            Self::ScaleWorkers => {
                fleet.take(Role::Worker, victim).stop().await;
                let extra = fleet.launch(Role::Worker, 0).start().await;
                fleet.mend().await?;
                sleep(outage).await;
                extra.stop().await;
            }
            Self::ClockAhead => mislead(fleet, victim, CLOCK_ERROR_SECONDS, outage).await,
            Self::ClockBehind => mislead(fleet, victim, -CLOCK_ERROR_SECONDS, outage).await,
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
                // Stalled first, so that no connection learns of the primary's end.
                fleet.postgres_link.stall();
                tokio::join!(fleet.postgres.kill(), sleep(outage));
                fleet.replica.as_ref().context("the fleet has no replica")?.promote().await?;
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
            Self::CutPostgres => sever(&fleet.postgres_link, Proxy::cut, outage).await,
            Self::StallPostgres => sever(&fleet.postgres_link, Proxy::stall, outage).await,
            Self::CutBroker => sever(&fleet.broker_links[0], Proxy::cut, outage).await,
            Self::StallBroker => sever(&fleet.broker_links[0], Proxy::stall, outage).await,
            Self::MemoryAlarm => {
                fleet.brokers[0].rabbitmqctl(&["set_vm_memory_high_watermark", "0.0001"]).await?;
                sleep(outage).await;
                fleet.brokers[0].rabbitmqctl(&["set_vm_memory_high_watermark", "0.4"]).await?;
            }
            Self::PurgeQueues => {
                let amqp = fleet.amqp().await;
                for queue in JOB_QUEUES {
                    amqp.purge(queue).await;
                }
            }
            Self::DeleteQueues => {
                let amqp = fleet.amqp().await;
                for queue in JOB_QUEUES.into_iter().chain(["intake-2"]) {
                    amqp.delete(queue).await;
                }
            }
            Self::WipeBroker => fleet.brokers[0].restart_empty().await?,
            Self::LoseBrokerNode => fleet.brokers[0].kill().await,
        }
        Ok(Injected { fault: self, began, ended: traffic.now() })
    }
}

async fn sever(link: &Proxy, how: fn(&Proxy), outage: Duration) {
    how(link);
    sleep(outage).await;
    link.restore();
}

/// Leaves two posts vacant.
async fn mislead(fleet: &mut Fleet, victim: usize, clock_error: i64, outage: Duration) {
    let roles = [Role::Ingest, Role::Worker];
    for role in roles {
        fleet.replace(role, victim, |launch| launch.clock_off_by(clock_error)).await;
    }
    sleep(outage).await;
    for role in roles {
        fleet.take(role, victim).stop().await;
    }
}
