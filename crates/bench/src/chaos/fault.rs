//! The faults that a run can inject.

use super::fleet::Layout;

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
    /// Of three nodes, the one that leads every quorum queue and is the express queue's home is killed, and stays away
    LoseBrokerNode,
    /// A worker is killed when the bucket has stored its pack, and before it has the answer
    KillPacker,
    CutBucket,
    StallBucket,
    /// The object that a delivery needs is removed, and later put back
    LoseObject,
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

    /// Whether the broker, or a node of it, takes no job for as long as the fault lasts.
    pub(super) fn takes_broker_away(self) -> bool {
        matches!(
            self,
            Self::RestartBroker
                | Self::KillBroker
                | Self::CutBroker
                | Self::StallBroker
                | Self::MemoryAlarm
                | Self::LoseBrokerNode
        )
    }

    /// Whether some or all packs cannot be read for as long as the fault lasts.
    pub(super) fn takes_packs_away(self) -> bool {
        matches!(self, Self::CutBucket | Self::StallBucket | Self::LoseObject)
    }
}
