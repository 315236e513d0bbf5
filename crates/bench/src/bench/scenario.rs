//! The scenarios, as data. Each differs from `single` in as little as its question allows.

use std::time::Duration;

use anyhow::{Result, ensure};

/// The way that events go in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intake {
    Single,
    /// Posted singly with an id of the caller's, which has to be checked for a duplicate.
    SingleWithIds,
    Batch,
    Exchange,
}

/// What surrounds the measured load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Empty,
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
    /// Retries that are due at once.
    Retries,
}

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub group: &'static str,
    pub intake: Intake,
    pub connections: usize,
    /// Events a second; as many as are accepted when `None`.
    pub pace: Option<u32>,
    /// Bytes of `data` in an event.
    pub size: usize,
    pub tenants: usize,
    /// Endpoints of each tenant.
    pub fan_out: usize,
    /// How long the receiver takes to answer.
    pub delay: Duration,
    pub https: bool,
    /// Whether the endpoints have a filter and a template.
    pub transformed: bool,
    /// More fields of each endpoint, as a JSON object. If it is `ordered`, all events have one key.
    pub endpoint: &'static str,
    /// Whether a snapshot stays open in Postgres, as during a backup, which keeps dead rows from being cleared.
    pub snapshot: bool,
    /// Whether one attempt in ten is refused.
    pub failing: bool,
    pub workers: usize,
    /// Posting waits while this many deliveries are yet to arrive, or a wide fan-out would queue minutes of
    /// work in each second of load.
    pub backlog: u64,
    pub setting: Setting,
    pub duration: Duration,
}

impl Scenario {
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
            Setting::Empty | Setting::ShortRetention => self.setting,
        };
        Self { setting, tenants: self.tenants.div_ceil(factor as usize), ..self }
    }

    /// The scenario to run on Svix for comparison. It has neither batches nor an exchange.
    pub fn on_svix(&self) -> Option<Self> {
        let plain = !(self.https || self.transformed || self.failing);
        match self.intake {
            _ if !plain || self.setting != Setting::Empty || self.group == "workers" => None,
            Intake::Single => Some(*self),
            Intake::Batch | Intake::Exchange => Some(SINGLE),
            Intake::SingleWithIds => None,
        }
    }
}

pub const SINGLE: Scenario = Scenario {
    name: "single",
    group: "table",
    intake: Intake::Single,
    connections: 64,
    pace: None,
    size: 1024,
    tenants: 1,
    fan_out: 1,
    delay: Duration::ZERO,
    https: false,
    transformed: false,
    endpoint: "{}",
    snapshot: false,
    failing: false,
    workers: 1,
    backlog: 50_000,
    setting: Setting::Empty,
    duration: Duration::from_secs(10),
};

pub const BATCH: Scenario = Scenario { name: "batch", intake: Intake::Batch, connections: 4, ..SINGLE };

const SLOW: Duration = Duration::from_millis(200);
const SHAPE: Scenario = Scenario { group: "shapes", ..SINGLE };
const WORKERS: Scenario = Scenario { group: "workers", fan_out: 2, delay: SLOW, backlog: 2000, ..SINGLE };
const BYSTANDER: Scenario =
    Scenario { group: "isolation", pace: Some(100), duration: Duration::from_secs(25), ..SINGLE };
const LIMITED: Scenario = Scenario {
    group: "snapshot",
    endpoint: r#"{"max_in_flight": 1}"#,
    pace: Some(100),
    setting: Setting::Paused(120_000),
    ..SINGLE
};
const ORDERED: &str = r#"{"ordered": true}"#;
const ONE_KEY: Scenario = Scenario { endpoint: ORDERED, ..LIMITED };
const LONG: Scenario = Scenario { group: "long", ..SINGLE };

const SLOW_NEIGHBOUR: Setting =
    Setting::SlowNeighbour { events: 10_000, endpoints: 1, delay: Duration::from_secs(9) };
const HANGING_NEIGHBOURS: Setting =
    Setting::SlowNeighbour { events: 20, endpoints: 1000, delay: Duration::from_hours(1) };

/// More than its endpoints can take at once, so that most is held and then claimed at full speed.
const HELD_BACKLOG: Setting =
    Setting::SlowNeighbour { events: 25_000, endpoints: 20, delay: Duration::from_millis(100) };
const HANGING_BURST: Setting = Setting::HangingBurst(100_000);

/// The bystander gives ids, so that it can safely send again after a 503.
const fn costly(name: &'static str, cost: Cost, count: u64) -> Scenario {
    Scenario {
        name,
        group: "costly",
        intake: Intake::SingleWithIds,
        setting: Setting::Costly(cost, count),
        ..BYSTANDER
    }
}

const ALL: &[Scenario] = &[
    SINGLE,
    BATCH,
    Scenario { name: "exchange", intake: Intake::Exchange, connections: 4, ..SINGLE },
    Scenario { name: "fan-out-10", fan_out: 10, ..SINGLE },
    Scenario { name: "fan-out-100-slow", fan_out: 100, delay: SLOW, ..SINGLE },
    Scenario { name: "64-kib", size: 64 << 10, ..SINGLE },
    Scenario { name: "latency", pace: Some(500), ..SINGLE },
    Scenario { name: "https", https: true, ..SINGLE },
    Scenario { name: "template", transformed: true, ..SINGLE },
    Scenario { name: "retries", failing: true, ..SINGLE },
    Scenario { name: "drain", setting: Setting::Paused(150_000), ..SINGLE },
    Scenario { name: "100-bytes", size: 100, ..SHAPE },
    // The limit of 1 MiB counts the event's other fields too.
    Scenario { name: "1-mib", size: (1 << 20) - 256, connections: 8, backlog: 200, ..SHAPE },
    Scenario { name: "1-connection", connections: 1, ..SHAPE },
    Scenario { name: "1000-connections", connections: 1000, ..SHAPE },
    Scenario { name: "own-ids", intake: Intake::SingleWithIds, ..SHAPE },
    Scenario { name: "1-worker", ..WORKERS },
    Scenario { name: "2-workers", workers: 2, ..WORKERS },
    Scenario { name: "4-workers", workers: 4, ..WORKERS },
    Scenario { name: "slow-neighbour", setting: SLOW_NEIGHBOUR, ..BYSTANDER },
    Scenario { name: "hanging-neighbours", setting: HANGING_NEIGHBOURS, ..BYSTANDER },
    Scenario { name: "bursting-neighbour", setting: Setting::BurstingNeighbour(200_000), ..BYSTANDER },
    // The bystander is busy enough for the bulk lane, which it then shares with the neighbour's burst.
    Scenario { name: "busy-beside-hanging", pace: Some(1000), setting: HANGING_BURST, ..BYSTANDER },
    Scenario { name: "ordered-beside-hanging", endpoint: ORDERED, setting: HANGING_BURST, ..BYSTANDER },
    Scenario { name: "ordered-beside-backlog", endpoint: ORDERED, setting: HELD_BACKLOG, ..BYSTANDER },
    // Each message has a request that outlasts the next 200 messages, and the bulk lane's prefetch is 128.
    Scenario {
        name: "slow-receivers",
        pace: Some(210),
        tenants: 3,
        fan_out: 16,
        delay: Duration::from_millis(1100),
        ..BYSTANDER
    },
    costly("unfinished-bodies", Cost::UnfinishedBodies, 800),
    costly("large-batches", Cost::LargeBatches, 64),
    costly("stalled-postgres", Cost::StalledPostgres, 64),
    costly("large-templates", Cost::LargeTemplates, 1000),
    costly("costly-filters", Cost::Filters, 1000),
    costly("changing-tenant", Cost::ChangingTenant, 1000),
    costly("parallel-edits", Cost::ParallelEdits, 200),
    costly("due-retries", Cost::Retries, 100_000),
    // The bystander's p99 is then that of its own retries, with their delay of 100 ms.
    Scenario { failing: true, ..costly("due-retries-and-own", Cost::Retries, 100_000) },
    Scenario { name: "limited", ..LIMITED },
    Scenario { name: "limited-snapshot", snapshot: true, ..LIMITED },
    Scenario { name: "one-key", ..ONE_KEY },
    Scenario { name: "one-key-snapshot", snapshot: true, ..ONE_KEY },
    Scenario { name: "10000-tenants", tenants: 10_000, ..LONG },
    Scenario { name: "backlog", setting: Setting::Paused(1_000_000), ..LONG },
    Scenario { name: "stored", setting: Setting::Stored(2_000_000), ..LONG },
    Scenario { name: "soak", setting: Setting::ShortRetention, duration: Duration::from_mins(15), ..LONG },
];

/// The scenarios that `names` name, each by its own name, by its group's or as `all`.
pub fn select(names: &[String]) -> Result<Vec<Scenario>> {
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(
            ALL.iter().filter(|scenario| [scenario.name, scenario.group, "all"].contains(&name.as_str())),
        );
        ensure!(chosen.len() > before, "no scenario or group is called `{name}`\n\n{}", catalogue());
    }
    Ok(chosen)
}

/// Each group with its scenarios, a line a group.
pub fn catalogue() -> String {
    let line = |group: &[Scenario]| {
        let names: Vec<_> = group.iter().map(|scenario| scenario.name).collect();
        format!("{:<10} {}\n", group[0].group, names.join(", "))
    };
    ALL.chunk_by(|a, b| a.group == b.group).map(line).collect()
}
