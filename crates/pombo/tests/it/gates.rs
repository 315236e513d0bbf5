//! The rules that both Rust and SQL know, held to each other, and the arithmetic of a rate limit on a paused clock.

use std::collections::HashSet;
use std::time::Duration;

use pombo_core::delivery::{Gate, HoldReason, Place, RATE_LOOKAHEAD};
use pombo_core::profile::Profiles;
use pombo_core::{TenantId, Time};
use pombo_store::TenantCache;
use pombo_store::schema::FUNCTIONS;
use serde_json::json;
use strum::VariantArray;

use crate::support::{deployment, store};

/// Each way in which an endpoint's stored state bears on its gate. A new hold reason needs its statement here.
const CONDITIONS: [&str; 7] = [
    "UPDATE fleet SET paused = $1",
    "UPDATE tenants SET paused = $1",
    "UPDATE endpoints SET paused = $1",
    "UPDATE endpoints SET disabled_at = CASE WHEN $1 THEN now() END",
    "UPDATE endpoints SET unverified = $1",
    "UPDATE endpoints SET held_until = now() + CASE WHEN $1 THEN interval '1 h' ELSE interval '-1 h' END",
    "UPDATE endpoints SET circuit_opened_at = CASE WHEN $1 THEN now() END",
];

#[tokio::test]
async fn rust_and_sql_agree_on_every_gate_and_on_the_tenants_version() {
    let deployment = deployment().await;
    let api = deployment.start("api").await;
    for mut limits in [
        json!({}),
        json!({"ordered": true}),
        json!({"rate_limit": 5}),
        json!({"max_in_flight": 5}),
        json!({"batch": {}}),
        json!({"kind": "pull"}),
    ] {
        if limits["kind"].is_null() {
            limits["url"] = "http://127.0.0.1:1/".into();
        }
        api.api().create_endpoint("acme", limits).await;
    }
    let sql = deployment.sql().await;
    let cache = TenantCache::new(store(&deployment), Profiles::load(Default::default()).unwrap());
    let acme = TenantId::customer("acme").unwrap();
    let ask = format!(
        "SELECT g.*, (SELECT version FROM fleet) + (SELECT version FROM tenants WHERE id = 'acme') AS version
         FROM {}.endpoint_gates() g WHERE g.key = $1",
        *FUNCTIONS
    );
    // The gate does not decide these: such a delivery is held by its own due time.
    let mut reasons = HashSet::from([HoldReason::Scheduled, HoldReason::Unreadable]);

    // A Gray code goes through every combination by changing one condition at a time. So a column that the cache
    // does not watch fails this test too.
    let mut combination = 0;
    for step in 1..=1_usize << CONDITIONS.len() {
        let changed = (step.trailing_zeros() as usize).min(CONDITIONS.len() - 1);
        combination ^= 1 << changed;
        sql.execute(CONDITIONS[changed], &[&(combination >> changed & 1 == 1)]).await.unwrap();
        sql.batch_execute("UPDATE fleet SET version = version + 1").await.unwrap();

        let tenant = cache.current(&acme).await.unwrap();
        assert_eq!(tenant.endpoints.len(), 6);
        for endpoint in &tenant.endpoints {
            let row = sql.query_one(&ask, &[&endpoint.record.key]).await.unwrap();
            let gate = tenant.gate(endpoint, Time::now());
            assert_eq!(
                (row.get("is_open"), row.get("is_closed")),
                (gate == Gate::Open, matches!(gate, Gate::Closed(_))),
                "Rust says {gate:?} under the conditions {combination:07b}"
            );
            assert_eq!(row.get::<_, i64>("version"), tenant.version);
            assert_eq!(row.get::<_, bool>("is_paused"), tenant.paused || endpoint.record.condition.paused);
            reasons.insert(gate.hold_reason());
        }
    }

    let untried: Vec<_> = HoldReason::VARIANTS.iter().filter(|reason| !reasons.contains(reason)).collect();
    assert!(untried.is_empty(), "no condition here leads to {untried:?}");
}

#[tokio::test]
async fn the_table_takes_exactly_the_places_that_rust_knows() {
    let deployment = deployment().await;
    store(&deployment).migrate().await.unwrap();
    let check = "SELECT ARRAY(SELECT (regexp_matches(pg_get_constraintdef(oid), '([a-z]+).::text', 'g'))[1]
                              FROM pg_constraint WHERE conname = 'waiting_place')";

    let allowed: Vec<Place> = deployment.sql().await.query_one(check, &[]).await.unwrap().get(0);

    assert_eq!(allowed, Place::VARIANTS);
}

#[tokio::test]
async fn a_rate_limit_spaces_starts_evenly_and_wastes_none_however_claims_are_timed() {
    const MINUTE_MS: u64 = 60_000;
    let deployment = deployment().await;
    store(&deployment).migrate().await.unwrap();
    let sql = deployment.sql().await;
    let lookahead_ms = RATE_LOOKAHEAD.as_millis() as u64;
    let claim = format!(
        "SELECT a.starts, a.first_wait_ms,
                {0}.next_start(at => $2, first_wait_ms => a.first_wait_ms, starts => a.starts, spacing_ms => $3)
         FROM {0}.rate_allowance(next_start => $1, at => $2, spacing_ms => $3, lookahead_ms => {lookahead_ms}) a",
        *FUNCTIONS
    );
    let claim = sql.prepare(&claim).await.unwrap();

    for rate in [0.1, 3.0, 250.0] {
        let spacing_ms = 1000.0 / rate;
        let mut next_start: Option<Time> = None;
        let mut starts_ms = Vec::new();
        // Workers claim again within the lookahead, and often at nearly the same time as each other.
        let mut pauses_ms = [lookahead_ms, 1, 0, 130, 200, lookahead_ms].into_iter().cycle();
        let mut now_ms = 0;
        while now_ms < MINUTE_MS {
            let now = Time::EPOCH + Duration::from_millis(now_ms);
            let row = sql.query_one(&claim, &[&next_start, &now, &spacing_ms]).await.unwrap();
            let first_ms = now_ms as f64 + row.get::<_, f64>("first_wait_ms");
            starts_ms.extend((0..row.get("starts")).map(|n: i32| first_ms + f64::from(n) * spacing_ms));
            next_start = row.get("next_start");
            now_ms += pauses_ms.next().unwrap();
        }

        assert!(starts_ms.len() as f64 >= 60.0 * rate, "only {} starts at {rate} a second", starts_ms.len());
        for pair in starts_ms.windows(2) {
            assert!((pair[1] - pair[0] - spacing_ms).abs() < 0.01, "{pair:?} at {rate} a second");
        }
    }
}
