//! What a scenario is made of.

use std::time::Duration;

/// The way that events go in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intake {
    Single,
    /// Posted singly with an id of the caller's, which has to be checked for a duplicate.
    SingleWithIds,
    /// Posted singly through Svix's API.
    Svix(SvixClient),
    Batch,
    Exchange,
    /// Published to an exchange of the platform's own, which a source reads.
    Source,
    /// Signed, and posted to each tenant's inbound connection.
    Inbound,
    /// Published straight to a queue of the platform's own, which a source reads.
    Queue,
    Outbox,
    Sqs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SvixClient {
    Plain,
    /// Sends an `Idempotency-Key` with each message, as the SDKs do.
    Keyed,
    /// Creates the application before each message.
    Creating,
}

/// The way that events go out. For SQS and S3, the receiver stands in for the service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Post,
    /// Posted in an older version of their payload.
    Pinned,
    Form,
    Batches,
    /// As messages of Slack, with a rate limit that does not bind.
    Chat,
    Pull,
    /// To a durable queue, on the broker that Pombo itself uses.
    Amqp,
    Sqs,
    S3,
}

/// What an event's `data` is, and its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    /// JSON that hardly compresses.
    Random(usize),
    /// A shop's orders, of a few types and with UUIDs for ids. The size is their mean.
    Orders(usize),
}

impl Data {
    pub fn size(self) -> usize {
        let (Self::Random(size) | Self::Orders(size)) = self;
        size
    }
}

/// How the receivers are reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Http,
    Https,
    /// Over HTTPS, at a server of each tenant's own. Tenants then share neither connections nor TLS sessions.
    OwnServers {
        /// Whether a server leaves the connection open after its answer.
        keep_alive: bool,
    },
}

/// Where packs are kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Store {
    Postgres,
    Bucket,
}

/// The processes that Pombo runs as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// One `pombo serve`.
    OneProcess,
    /// One `api`, one `ingest`, and this many of `worker`.
    Roles { workers: usize },
}

/// What surrounds the measured load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Empty,
    /// The load ends with the warm-up, and the measure is of the quiet that follows.
    Idle,
    /// This many deliveries are in the log first, and the list calls are timed afterwards.
    Stored(u64),
    /// This many events are held for a paused endpoint, and the measure is of their release.
    Paused(u64),
    /// Another tenant has `events` events waiting for each of its `endpoints`, which answer after `delay`.
    SlowNeighbour {
        events: u64,
        endpoints: usize,
        delay: Duration,
    },
    /// Another tenant has this many events queued, and the measure lasts until they are delivered.
    BurstingNeighbour(u64),
    /// Another tenant has this many events queued, for a receiver that never answers.
    HangingBurst(u64),
    /// A costly neighbour is at work, with this many of what its cost speaks of.
    Costly(Cost, u64),
    /// The load lasts for several retentions, and is reported as it goes.
    ShortRetention,
    /// Postgres and RabbitMQ are far from Pombo.
    Distant {
        round_trip: Duration,
    },
    /// Events are packed soon after they come, and so all through the load.
    Packing(Store),
    /// The load is this many events, and the measure is of what they take once they are packed.
    Packed(Store, u64),
    /// Events are packed, and expire, for several retentions. The measure is of what those that are left take.
    Turnover(Store),
}

/// What makes a neighbour costly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// Connections with no key, each with an unfinished body of 1 MiB.
    UnfinishedBodies,
    /// Batches of 16 MB, all at once.
    LargeBatches,
    /// Publishers of such batches that time out and send again, while Postgres stores nothing for half of the load.
    StalledPostgres,
    /// Hanging endpoints whose template makes 4 MB of one event of 8 KB.
    LargeTemplates,
    /// Endpoints with 99 `$contains` each, and one batch of 1,000 events.
    Filters,
    /// Endpoints with 100 events each to deliver, one of which is edited ten times a second.
    ChangingTenant,
    /// Clients that edit one endpoint, through the process that takes the bystander's events.
    ParallelEdits,
    /// Brokers and buckets that never answer, with 20 events each.
    HangingServices,
    /// Retries that are due at once.
    Retries,
}

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub group: &'static str,
    pub layout: Layout,
    pub intake: Intake,
    pub way: Way,
    pub connections: usize,
    /// Events a second; as many as are accepted when `None`.
    pub pace: Option<u32>,
    pub data: Data,
    pub tenants: usize,
    /// Endpoints of each tenant.
    pub fan_out: usize,
    /// How long the receiver takes to answer.
    pub delay: Duration,
    pub transport: Transport,
    /// Whether the endpoints have a filter and a template.
    pub transformed: bool,
    /// More fields of each endpoint, as a JSON object. If it is `ordered`, all events have one key.
    pub endpoint: &'static str,
    /// Whether a snapshot stays open in Postgres, as during a backup, which keeps dead rows from being cleared.
    pub snapshot: bool,
    /// Whether one attempt in ten is refused.
    pub failing: bool,
    /// Posting waits while this many deliveries are yet to arrive, or a wide fan-out would queue minutes of
    /// work in each second of load.
    pub backlog: u64,
    pub setting: Setting,
    pub duration: Duration,
}

impl Scenario {
    /// Where packs go, if the scenario makes any.
    pub fn store(&self) -> Option<Store> {
        match self.setting {
            Setting::Packing(store) | Setting::Packed(store, _) | Setting::Turnover(store) => Some(store),
            _ => None,
        }
    }

    /// With `factor` times fewer tenants, and events around the load.
    pub fn shrunk(self, factor: u64) -> Self {
        let setting = match self.setting {
            Setting::Stored(events) => Setting::Stored(events.div_ceil(factor)),
            Setting::Paused(events) => Setting::Paused(events.div_ceil(factor)),
            Setting::BurstingNeighbour(events) => Setting::BurstingNeighbour(events.div_ceil(factor)),
            Setting::HangingBurst(events) => Setting::HangingBurst(events.div_ceil(factor)),
            Setting::Costly(cost, count) => Setting::Costly(cost, count.div_ceil(factor)),
            Setting::SlowNeighbour { events, endpoints, delay } => {
                Setting::SlowNeighbour { events: events.div_ceil(factor), endpoints, delay }
            }
            Setting::Packed(store, events) => Setting::Packed(store, events.div_ceil(factor)),
            Setting::Empty
            | Setting::Idle
            | Setting::ShortRetention
            | Setting::Distant { .. }
            | Setting::Packing(_)
            | Setting::Turnover(_) => self.setting,
        };
        // These scenarios are about what each tenant's own rate leads to.
        let keeps_tenants_rate =
            matches!(setting, Setting::Turnover(_)) || matches!(self.transport, Transport::OwnServers { .. });
        let pace = self.pace.map(|pace| if keeps_tenants_rate { pace.div_ceil(factor as u32) } else { pace });
        Self { setting, pace, tenants: self.tenants.div_ceil(factor as usize), ..self }
    }
}
