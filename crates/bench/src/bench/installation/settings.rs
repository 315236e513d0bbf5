//! Pombo's settings: the defaults, but for the allowance to deliver to loopback and what the scenario is about.

use std::time::Duration;

use pombo_testkit::{Authority, Launch};

use crate::bench::scenario::{Cost, Intake, Scenario, Setting, Transport};

pub const SOURCE_EXCHANGE: &str = "shop";
pub const SOURCE_QUEUE: &str = "intake-2.orders";
pub const SOURCE: &str = r#"
[[sources]]
name = "orders"
exchange = "shop"
bindings = ["order.#"]
event = '{"tenant": "{{body.account_id}}", "type": "{{routing_key}}", "id": "{{body.id}}", "data": "{{body.order}}"}'
"#;

/// A profile that retries at once. The default schedule would add its first delay to the measured time.
const SOON: &str = "[profiles.soon]\nextends = 'standard'\nretry = ['100ms', '100ms']";
/// A profile that keeps retrying a receiver that is down, where `standard` would open its circuit.
const STUBBORN: &str = "[profiles.stubborn]\nextends = 'standard'\ncircuit_breaker = false\n\
                        retry = ['30s', '30s', '30s', '30s', '30s', '30s', '30s', '30s']";
const LOOPBACK: &str = "127.0.0.0/8";
const PACK_AFTER: &str = "1s";
const RETENTIONS_PER_SOAK: u32 = 10;
const RETENTIONS_PER_TURNOVER: u32 = 3;
const SHORTEST_RETENTION: Duration = Duration::from_secs(10);

pub fn apply(launch: Launch, scenario: &Scenario, authority: &Authority) -> Launch {
    let mut launch = launch.without("POMBO_THREADS");
    if scenario.transport != Transport::Http {
        launch = launch.env("SSL_CERT_FILE", authority.file());
    }
    if scenario.failing {
        launch = launch.toml(SOON).env("POMBO_DEFAULT_PROFILE", "soon");
    }
    if scenario.intake == Intake::Inbound {
        launch = launch.env("POMBO_TRUSTED_PROXIES", LOOPBACK).env("POMBO_PLATFORM_NETWORKS", LOOPBACK);
    }
    match scenario.setting {
        Setting::Costly(Cost::Retries, _) => launch.toml(STUBBORN),
        Setting::Packing(_) | Setting::Packed(..) => launch.env("POMBO_PACK_AFTER", PACK_AFTER),
        Setting::Turnover(_) => launch
            .env("POMBO_PACK_AFTER", PACK_AFTER)
            .env("POMBO_RETENTION", retention(scenario, RETENTIONS_PER_TURNOVER)),
        Setting::ShortRetention => launch.env("POMBO_RETENTION", retention(scenario, RETENTIONS_PER_SOAK)),
        _ => launch,
    }
}

/// The retention that passes this many times during the load.
fn retention(scenario: &Scenario, times: u32) -> String {
    format!("{}s", (scenario.duration / times).max(SHORTEST_RETENTION).as_secs())
}
