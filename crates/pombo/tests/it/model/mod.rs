//! A delivery's life in Postgres itself, held to a model and to the diagram in the manual.
//!
//! The [`world`] plays the broker, every worker, the sweeper and the people, and a seed decides who moves next. Jobs
//! come late, twice or never. After each move, the tables must be what the [`oracle`] predicts.

mod diagram;
mod oracle;
mod world;

use std::collections::BTreeSet;
use std::time::Duration;

use pombo_core::TenantId;
use pombo_core::profile::Profiles;
use pombo_store::TenantCache;
use serde_json::json;

use crate::support::{deployment, merged, store};
use crate::traffic::{numbered, send_batch};
use world::World;

const SEEDS: usize = 48;
const DELIVERIES: usize = 8;
const TURNS: usize = 60;

/// Claims toss coins. For connections that open afterwards, this puts a fixed sequence in the place of `random`.
const SEEDED_RANDOM: &str = "
    CREATE SEQUENCE tosses;
    CREATE FUNCTION public.random() RETURNS float8 RETURN nextval('tosses') * 0.618034 % 1;
    ALTER DATABASE <database> SET search_path = public, pg_catalog";

#[tokio::test]
async fn each_delivery_follows_its_schedule_once_and_ends_whatever_becomes_of_its_jobs() {
    let deployment = deployment().await;
    let (api, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    let plain = json!({});
    let kinds = [
        &plain,
        &json!({"max_in_flight": 2}),
        &plain,
        &json!({"ordered": true}),
        &plain,
        &json!({"rate_limit": 0.001}),
    ];
    for (number, limits) in kinds.iter().enumerate() {
        let endpoint = json!({"url": "http://127.0.0.1:1/", "event_types": [format!("kind{number}")]});
        api.api().create_endpoint("acme", merged(endpoint, (*limits).clone())).await;
    }
    let sql = deployment.sql().await;
    sql.batch_execute(&SEEDED_RANDOM.replace("<database>", &deployment.namespace)).await.unwrap();
    let store = store(&deployment);
    store.load_keys().await.unwrap();
    let cache = TenantCache::new(store.clone(), Profiles::load(Default::default()).unwrap());
    let tenant = cache.current(&TenantId::customer("acme").unwrap()).await.unwrap();
    let mut moves_seen = BTreeSet::new();

    for seed in 0..SEEDS {
        println!("seed {seed}");
        let kind = seed % kinds.len();
        let event = |n: usize| {
            merged(numbered(n), json!({"type": format!("kind{kind}"), "key": (n % 2).to_string()}))
        };
        send_batch(&ingest.api(), (seed * DELIVERIES..(seed + 1) * DELIVERIES).map(event)).await;
        // With no retry at all, even a first attempt exhausts its delivery.
        let schedule = vec![Duration::ZERO; if seed % 5 == 0 { 0 } else { 2 }];
        let mut world = World::new(&store, &sql, &tenant.endpoints[kind].record, schedule, seed as u64).await;
        assert_eq!(world.deliveries(), DELIVERIES);

        for _ in 0..TURNS {
            world.turn().await;
        }
        moves_seen.extend(world.finish().await);
    }

    assert_eq!(moves_seen, diagram::moves(), "the moves that happened are not those that the manual draws");
}
