//! The scenarios, as data. Each differs from `single` in as little as its question allows.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::scenario::{Cost, Data, Intake, Layout, Scenario, Setting, Store, SvixClient, Transport, Way};

pub const SINGLE: Scenario = Scenario {
    name: "single",
    group: "table",
    layout: Layout::OneProcess,
    intake: Intake::Single,
    way: Way::Post,
    connections: 64,
    pace: None,
    data: Data::Random(1024),
    tenants: 1,
    fan_out: 1,
    delay: Duration::ZERO,
    transport: Transport::Http,
    transformed: false,
    endpoint: "{}",
    snapshot: false,
    failing: false,
    backlog: 50_000,
    setting: Setting::Empty,
    duration: Duration::from_secs(10),
};

pub const BATCH: Scenario = Scenario { name: "batch", intake: Intake::Batch, connections: 4, ..SINGLE };

const ROLES: Layout = Layout::Roles { workers: 1 };
const SLOW: Duration = Duration::from_millis(200);
const FEATURE: Scenario = Scenario { group: "features", ..SINGLE };
const WAY: Scenario = Scenario { group: "ways", ..BATCH };
const SHAPE: Scenario = Scenario { group: "shapes", ..SINGLE };
const WORKERS: Scenario = Scenario { group: "workers", fan_out: 2, delay: SLOW, backlog: 2000, ..SINGLE };
const BYSTANDER: Scenario = Scenario {
    group: "isolation",
    layout: ROLES,
    pace: Some(100),
    duration: Duration::from_secs(25),
    ..SINGLE
};
const LIMITED: Scenario = Scenario {
    group: "snapshot",
    layout: ROLES,
    endpoint: r#"{"max_in_flight": 1}"#,
    pace: Some(100),
    setting: Setting::Paused(120_000),
    ..SINGLE
};
const ORDERED: &str = r#"{"ordered": true}"#;
const ONE_KEY: Scenario = Scenario { endpoint: ORDERED, ..LIMITED };
const MANY_TENANTS: Scenario = Scenario { group: "production", tenants: 5000, ..SINGLE };
const DISTANT: Scenario = Scenario {
    group: "production",
    setting: Setting::Distant { round_trip: Duration::from_millis(20) },
    ..SINGLE
};
const PACKING: Scenario = Scenario { group: "packing", duration: Duration::from_secs(30), ..SINGLE };
const ORDERS: Scenario = Scenario {
    group: "storage",
    data: Data::Orders(1024),
    tenants: 5,
    // Events are then delivered before they are packed, as they would be after hours.
    backlog: 2000,
    // Pombo vacuums by Postgres's count of dead rows, which can be 10 s behind.
    duration: Duration::from_secs(15),
    ..BATCH
};
/// A model of the defaults: the retention has 30 periods, and under a hundredth of it passes before an event is packed.
const TURNOVER: Scenario =
    Scenario { group: "turnover", pace: Some(2000), duration: Duration::from_secs(450), ..ORDERS };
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
    Scenario { name: "64-kib", data: Data::Random(64 << 10), ..SINGLE },
    Scenario { name: "latency", pace: Some(500), ..SINGLE },
    Scenario { name: "low-rate", pace: Some(100), ..SINGLE },
    Scenario {
        name: "idle",
        pace: Some(100),
        setting: Setting::Idle,
        duration: Duration::from_secs(30),
        ..SINGLE
    },
    Scenario { name: "https", transport: Transport::Https, ..FEATURE },
    Scenario { name: "template", transformed: true, ..FEATURE },
    Scenario { name: "retries", failing: true, ..FEATURE },
    Scenario { name: "drain", layout: ROLES, setting: Setting::Paused(150_000), ..FEATURE },
    Scenario { name: "to-url", ..WAY },
    Scenario { name: "to-pinned", way: Way::Pinned, ..WAY },
    Scenario { name: "to-form", way: Way::Form, ..WAY },
    Scenario { name: "to-batches", way: Way::Batches, ..WAY },
    Scenario { name: "to-chat", way: Way::Chat, ..WAY },
    Scenario { name: "to-pull", way: Way::Pull, ..WAY },
    Scenario { name: "to-amqp", way: Way::Amqp, ..WAY },
    Scenario { name: "to-sqs", way: Way::Sqs, ..WAY },
    Scenario { name: "to-s3", way: Way::S3, ..WAY },
    Scenario { name: "from-queue", intake: Intake::Queue, ..WAY },
    Scenario { name: "from-outbox", intake: Intake::Outbox, ..WAY },
    Scenario { name: "from-sqs", intake: Intake::Sqs, ..WAY },
    Scenario { name: "svix-plain", group: "svix-api", intake: Intake::Svix(SvixClient::Plain), ..SINGLE },
    Scenario { name: "svix-keyed", group: "svix-api", intake: Intake::Svix(SvixClient::Keyed), ..SINGLE },
    Scenario {
        name: "svix-creating",
        group: "svix-api",
        intake: Intake::Svix(SvixClient::Creating),
        ..SINGLE
    },
    Scenario { name: "100-bytes", data: Data::Random(100), ..SHAPE },
    // The limit of 1 MiB counts the event's other fields too.
    Scenario { name: "1-mib", data: Data::Random((1 << 20) - 256), connections: 8, backlog: 200, ..SHAPE },
    Scenario { name: "1-connection", connections: 1, ..SHAPE },
    Scenario { name: "1000-connections", connections: 1000, ..SHAPE },
    Scenario { name: "own-ids", intake: Intake::SingleWithIds, ..SHAPE },
    // Each tenant has an event every 10 s, by when Pombo has closed the last connection to its server.
    Scenario {
        name: "5000-tenants-paced",
        pace: Some(500),
        transport: Transport::OwnServers { keep_alive: true },
        ..MANY_TENANTS
    },
    // At full speed a tenant's turn comes round sooner than that, so its server closes the connection.
    Scenario {
        name: "5000-tenants",
        transport: Transport::OwnServers { keep_alive: false },
        backlog: 5000,
        ..MANY_TENANTS
    },
    Scenario { name: "distant", ..DISTANT },
    Scenario { name: "distant-latency", pace: Some(100), ..DISTANT },
    Scenario { name: "distant-one-key", endpoint: ORDERED, connections: 8, backlog: 20, ..DISTANT },
    Scenario { name: "source", group: "production", intake: Intake::Source, connections: 4, ..SINGLE },
    // Enough connections that their limit of 100 a second is not what is measured.
    Scenario { name: "inbound", group: "production", intake: Intake::Inbound, tenants: 1000, ..SINGLE },
    Scenario { name: "packing-postgres", setting: Setting::Packing(Store::Postgres), ..PACKING },
    Scenario { name: "packing-bucket", setting: Setting::Packing(Store::Bucket), ..PACKING },
    Scenario { name: "orders", setting: Setting::Packed(Store::Postgres, 200_000), ..ORDERS },
    Scenario { name: "orders-bucket", setting: Setting::Packed(Store::Bucket, 200_000), ..ORDERS },
    Scenario {
        name: "large-orders-bucket",
        data: Data::Orders(20 << 10),
        setting: Setting::Packed(Store::Bucket, 50_000),
        ..ORDERS
    },
    Scenario {
        name: "huge-orders-bucket",
        intake: Intake::Single,
        data: Data::Orders(256 << 10),
        backlog: 100,
        setting: Setting::Packed(Store::Bucket, 8000),
        ..ORDERS
    },
    Scenario { name: "turnover-postgres", setting: Setting::Turnover(Store::Postgres), ..TURNOVER },
    Scenario { name: "turnover-bucket", setting: Setting::Turnover(Store::Bucket), ..TURNOVER },
    Scenario { name: "1-worker", layout: ROLES, ..WORKERS },
    Scenario { name: "2-workers", layout: Layout::Roles { workers: 2 }, ..WORKERS },
    Scenario { name: "4-workers", layout: Layout::Roles { workers: 4 }, ..WORKERS },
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
    costly("hanging-services", Cost::HangingServices, 1000),
    costly("due-retries", Cost::Retries, 100_000),
    // The bystander's p99 is then that of its own retries, with their delay of 100 ms.
    Scenario { failing: true, ..costly("due-retries-and-own", Cost::Retries, 100_000) },
    Scenario { name: "limited", ..LIMITED },
    Scenario { name: "limited-snapshot", snapshot: true, ..LIMITED },
    Scenario { name: "one-key", ..ONE_KEY },
    Scenario { name: "one-key-snapshot", snapshot: true, ..ONE_KEY },
    Scenario { name: "10000-tenants", tenants: 10_000, ..LONG },
    Scenario { name: "backlog", layout: ROLES, setting: Setting::Paused(1_000_000), ..LONG },
    Scenario { name: "stored", setting: Setting::Stored(2_000_000), ..LONG },
    Scenario {
        name: "soak",
        layout: ROLES,
        setting: Setting::ShortRetention,
        duration: Duration::from_mins(15),
        ..LONG
    },
];

/// The scenarios that `names` name, each by its own name, by its group's or as `all`.
pub fn select(names: &[String]) -> Result<Vec<Scenario>> {
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(
            ALL.iter().filter(|scenario| [scenario.name, scenario.group, "all"].contains(&name.as_str())),
        );
        ensure!(chosen.len() > before, "no scenario or group is called `{name}`\n\n{}", listing());
    }
    Ok(chosen)
}

/// Each group with its scenarios, a line a group.
pub fn listing() -> String {
    let line = |group: &[Scenario]| {
        let names: Vec<_> = group.iter().map(|scenario| scenario.name).collect();
        format!("{:<11} {}\n", group[0].group, names.join(", "))
    };
    ALL.chunk_by(|a, b| a.group == b.group).map(line).collect()
}

/// The scenario to run on Svix for comparison. Svix has neither batches nor an exchange.
pub fn on_svix(scenario: &Scenario) -> Option<Scenario> {
    let is_plain = !(scenario.transformed || scenario.failing)
        && scenario.way == Way::Post
        && scenario.transport == Transport::Http
        && scenario.layout == Layout::OneProcess
        && matches!(scenario.setting, Setting::Empty | Setting::Idle);
    match scenario.intake {
        Intake::Single if is_plain => Some(*scenario),
        Intake::Batch | Intake::Exchange if is_plain => Some(SINGLE),
        _ => None,
    }
}
