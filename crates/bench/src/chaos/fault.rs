//! The faults, and how each is injected.

use std::time::Duration;

use anyhow::Result;
use pombo_testkit::{Proxy, Signal};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::sleep;

use super::fleet::{Fleet, RETRY_QUEUE, Role};
use super::record::Injected;
use super::traffic::Traffic;

/// Makes a default freeze outlast the worker's leases, so that its work is taken over while it lives.
const FREEZE_FACTOR: u32 = 3;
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
    RestartPostgres,
    KillPostgres,
    /// Connections are closed, and new ones refused
    CutPostgres,
    /// Connections stay open, and carry nothing
    StallPostgres,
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
                for queue in JOB_QUEUES.into_iter().chain(["intake"]) {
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
