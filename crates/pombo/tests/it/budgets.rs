//! Memory stays within its budget whatever comes, and a costly tenant waits only behind itself.

use std::sync::Arc;

use futures_util::future::join_all;
use pombo_core::TenantId;
use pombo_core::profile::Profiles;
use pombo_store::TenantCache;
use pombo_testkit::{ADMIN_KEY, Process, Proxy, Receiver, Reply, until};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::platform::Sender;
use crate::support::{Scene, count, deployment, event, event_with_data, merged, store, wait_for_log};
use crate::traffic::{brisk_deployment, numbered, numbers_at, send_batch};

const MIB: usize = 1 << 20;

fn memory_mib(process: &Process) -> u64 {
    process.memory_kib() >> 10
}

/// Sends all but the last byte of a body, or as much as the server will take, and keeps the connection open.
async fn post_unfinished(process: &Process, path: &str, body: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(process.url().trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST {path} HTTP/1.1\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {}\r\n\r\n",
        body.len() + 1
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut rest = body;
    while let Ok(written @ 1..) = stream.try_write(rest) {
        rest = &rest[written..];
        tokio::task::yield_now().await;
    }
    stream
}

#[tokio::test]
async fn unfinished_bodies_take_little_memory_and_keep_out_no_small_one() {
    let scene = Scene::start().await;
    let sender = Sender::connect(&scene, "acme").await;
    let before = memory_mib(&scene.pombo);
    let body = vec![b' '; MIB - 1];

    let mut open = Vec::new();
    for path in ["/in/unknown", &format!("/in/{}", sender.id), "/v1/events", "/v1/events/batch"] {
        open.extend(join_all((0..100).map(|_| post_unfinished(&scene.pombo, path, &body))).await);
    }

    scene.api.send(event("small")).await;
    sender.send("{}").await.expect(202);
    let grown = memory_mib(&scene.pombo).saturating_sub(before);
    assert!(grown < 120, "{grown} MiB for {} bodies of 1 MiB", open.len());
}

#[tokio::test]
async fn large_messages_stay_in_the_broker_while_postgres_is_away() {
    const MESSAGES: usize = 120;
    let deployment = deployment().await;
    let postgres = Proxy::before(&deployment.database_url).await;
    let ingest = deployment.launch("ingest").env("POMBO_DATABASE_URL", postgres.url()).start().await;
    let (amqp, sql) = tokio::join!(deployment.amqp(), deployment.sql());
    amqp.wait_for_consumers("intake-2", 1).await;
    let before = memory_mib(&ingest);
    let data = format!("\"{}\"", "x".repeat(MIB - 100));

    postgres.cut();
    for id in 0..MESSAGES {
        amqp.publish("order.paid", event_with_data(&id.to_string(), &data)).await;
    }
    wait_for_log(&ingest, "could not store events").await;
    let grown = memory_mib(&ingest).saturating_sub(before);
    postgres.restore();

    assert!(grown < 60, "{grown} MiB for {MESSAGES} messages of 1 MiB");
    until("the events", async || count(&sql, "SELECT count(*) FROM events").await == MESSAGES as i64).await;
}

#[tokio::test]
async fn comparing_a_large_repeat_with_its_original_takes_little_memory() {
    let deployment = deployment().await;
    let ingest = deployment.start("ingest").await;
    let post = async |innermost: &str| {
        let nested = format!("{}{innermost}{}", "[".repeat(98), "]".repeat(98));
        let event = event_with_data("e1", &format!("[{}]", vec![nested; 4000].join(",")));
        ingest.api().post_raw("/v1/events", event).await.expect(202)["duplicate"].clone()
    };
    assert_eq!(post("").await, false);
    let before = memory_mib(&ingest);

    assert_eq!(post(" ").await, true);

    let grown = memory_mib(&ingest).saturating_sub(before);
    assert!(grown < 40, "{grown} MiB");
}

#[tokio::test]
async fn bodies_that_a_template_makes_large_count_against_the_workers_slots() {
    const ENDPOINTS: usize = 40;
    let scene = Scene::on(brisk_deployment().await.with(|all| all.env("POMBO_MAX_IN_FLIGHT", "200"))).await;
    scene.receiver.answer(|_| Reply::hang());
    for _ in 0..ENDPOINTS {
        scene.endpoint(json!({"profile": "patient", "template": vec!["{{data}}"; 100]})).await;
    }
    let bystander = Receiver::start().await;
    scene.api.create_endpoint("globex", json!({"url": bystander.url()})).await;

    scene.api.send(merged(event("large"), json!({"data": "x".repeat(8000)}))).await;

    let sql = scene.deployment.sql().await;
    let held = "SELECT count(*) FROM waiting WHERE place = 'held'";
    until("most deliveries to be held", async || count(&sql, held).await >= 30).await;
    scene.api.send(merged(event("small"), json!({"tenant": "globex"}))).await;
    bystander.wait_for(1).await;
    // Each body is 800 KB, and the slots stand for 8 MB.
    assert!(scene.receiver.wait_for(5).await.len() <= 10);
}

/// Gives `acme` an ordered endpoint that takes the even numbers, and others whose filters are costly and take nothing.
async fn add_costly_endpoints(scene: &Scene) {
    let searches: Vec<Value> =
        (0..99).map(|n| json!({"data": {"$contains": format!("needle-{n}")}})).collect();
    for _ in 0..10 {
        scene.endpoint(json!({"profile": "brisk", "filter": {"$or": searches}})).await;
    }
    let even: Vec<_> = (0..200).step_by(2).collect();
    scene.endpoint(json!({"profile": "brisk", "ordered": true, "filter": {"data": {"$in": even}}})).await;
}

fn costly(number: usize) -> Value {
    merged(numbered(number), json!({"key": "one", "context": {"padding": "x".repeat(2000)}}))
}

#[tokio::test]
async fn a_costly_tenants_batch_is_matched_as_any_other() {
    let scene = Scene::on(brisk_deployment().await).await;
    add_costly_endpoints(&scene).await;

    let answer =
        scene.api.post("/v1/events/batch", json!({"events": Vec::from_iter((0..6).map(costly))})).await;

    let results = answer.expect(202)["results"].take();
    assert_eq!(Vec::from_iter((0..6).map(|n| &results[n]["deliveries"])), [1, 0, 1, 0, 1, 0]);
    scene.receiver.wait_for(3).await;
    assert_eq!(numbers_at(&scene.receiver), [0, 2, 4]);
}

#[tokio::test]
async fn a_costly_tenants_messages_step_aside_in_order_for_another_tenants() {
    let deployment = brisk_deployment().await;
    let pombo = deployment.start("api").await;
    let scene = Scene { api: pombo.api(), deployment, pombo, receiver: Receiver::start().await };
    add_costly_endpoints(&scene).await;
    let (amqp, sql) = tokio::join!(scene.deployment.amqp(), scene.deployment.sql());
    // Keeps ingest from taking what it parks, so that the test can look.
    sql.batch_execute("SELECT pg_advisory_lock(hashtext('pombo.parked'), hashtext('acme'))").await.unwrap();
    for number in 0..20 {
        amqp.publish("order.paid", costly(number).to_string()).await;
    }
    let publish_other = async |id| {
        amqp.publish("order.paid", merged(event(id), json!({"tenant": "globex"})).to_string()).await;
        until("the other tenant's event", async || {
            scene.api.get(&format!("/v1/tenants/globex/events/{id}")).await.status == 200
        })
        .await;
    };

    let first = scene.deployment.start("ingest").await;
    publish_other("e1").await;
    // The next process knows of the parked messages only from Postgres.
    first.stop().await;
    let _second = scene.deployment.start("serve").await;
    amqp.publish("order.paid", costly(20).to_string()).await;
    publish_other("e2").await;

    let stored = scene.stored_events().await;
    assert!(stored.len() < 10 && !stored.contains(&"20".to_owned()), "{stored:?}");
    scene.rejected(0).await;
    sql.batch_execute("SELECT pg_advisory_unlock_all()").await.unwrap();
    scene.receiver.wait_for(11).await;
    assert_eq!(numbers_at(&scene.receiver), Vec::from_iter((0..=20).step_by(2)));
}

#[tokio::test]
async fn a_burst_of_retries_waits_in_a_delay_queue_that_leads_to_the_bulk_lane() {
    let profile = "[profiles.steady]\nextends = 'papeador'\nretry = ['1h']";
    let scene = Scene::on(deployment().await.with(|all| all.toml(profile))).await;
    scene.receiver.answer(|_| 500);
    for _ in 0..5 {
        scene.endpoint(json!({"profile": "steady"})).await;
    }
    let sql = scene.deployment.sql().await;
    // Holds the results back, so that the retries are made in one burst however slow the machine is.
    sql.batch_execute("BEGIN; LOCK attempts").await.unwrap();
    send_batch(&scene.api, (0..700).map(numbered)).await;
    scene.deployment.injects_faults();
    scene.receiver.wait_for(3000).await;
    sql.batch_execute("COMMIT").await.unwrap();

    let in_bulk = "SELECT count(*) FROM waiting WHERE failures = 1 AND place = 'bulk'";
    until("retries in the bulk lane", async || count(&sql, in_bulk).await > 0).await;
    let amqp = scene.deployment.amqp().await;
    amqp.wait_for_messages("retry.1h.bulk").await;
}

#[tokio::test]
async fn many_jobs_load_a_changed_tenant_once_and_read_only_the_endpoint_that_changed() {
    let scene = Scene::start().await;
    let tenant_cache =
        TenantCache::new(store(&scene.deployment), Profiles::load(Default::default()).unwrap());
    let tenant = TenantId::customer("globex").unwrap();
    let fields = json!({"url": scene.receiver.url(), "profile": "standard"});
    scene.api.create_endpoint("globex", fields.clone()).await;
    let changed = scene.api.create_endpoint("globex", fields).await;
    let before = tenant_cache.current(&tenant).await.unwrap();
    let path = format!("/v1/tenants/globex/endpoints/{}", changed["id"].as_str().unwrap());
    scene.api.patch(&path, json!({"paused": true})).await.expect(200);

    let loaded = join_all((0..50).map(|_| tenant_cache.tenant(&tenant, before.version + 1))).await;

    let loaded: Vec<_> = loaded.into_iter().map(Result::unwrap).collect();
    assert!(loaded.iter().all(|each| Arc::ptr_eq(each, &loaded[0])));
    assert!(Arc::ptr_eq(&before.endpoints[0], &loaded[0].endpoints[0]));
    assert!(loaded[0].endpoints[1].record.condition.paused);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tenant_with_large_settings_is_loaded_apart_and_still_gets_its_events() {
    let scene = Scene::start().await;
    for _ in 0..3 {
        scene.endpoint(json!({"template": {"padding": "x".repeat(60_000)}})).await;
    }
    let tenant_cache =
        TenantCache::new(store(&scene.deployment), Profiles::load(Default::default()).unwrap());
    let [large, small] = ["acme", "globex"].map(|name| TenantId::customer(name).unwrap());

    let loaded = tenant_cache.tenants_unless_large(&[(&large, 0), (&small, 0)]).await.unwrap();

    assert_eq!(Vec::from_iter(loaded.keys()), [&small]);
    until("the large tenant", async || tenant_cache.cached(&large, 0).is_some()).await;
    let amqp = scene.deployment.amqp().await;
    tokio::join!(scene.api.send(event("e1")), amqp.publish("order.paid", event("e2").to_string()));
    scene.receiver.wait_for(6).await;
}

#[tokio::test]
async fn no_notice_is_dropped_when_there_are_more_than_one_turn_takes() {
    let scene = Scene::start().await;
    let filter = json!({"data.tenant": {"$or": Vec::from_iter((0..99).map(|n| json!({"$contains": format!("x{n}")})))}});
    for _ in 0..10 {
        scene.api.create_endpoint("_platform", json!({"url": scene.receiver.url(), "filter": filter})).await;
    }
    let sql = scene.deployment.sql().await;

    let raise = r#"INSERT INTO notices (id, type, data)
                   SELECT n, 'pombo.endpoint.failing', '{"tenant": "acme"}' FROM generate_series(1, 500) n"#;
    sql.batch_execute(raise).await.unwrap();

    until("every notice", async || count(&sql, "SELECT count(*) FROM events").await == 500).await;
}
