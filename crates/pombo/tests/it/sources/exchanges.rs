//! Exchanges that a platform already publishes to.

use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::lapin::{BasicProperties, ExchangeKind};
use pombo_testkit::{Amqp, Deployment, Proxy, until};
use serde_json::json;

use crate::support::{Scene, deployment, text, wait_for_log, wait_for_metric};

/// A scene whose source `orders` reads the exchange `shop`.
async fn shop(id_member: &str, more_settings: &str) -> (Scene, Amqp) {
    shop_on(deployment().await, id_member, more_settings).await
}

async fn shop_on(deployment: Deployment, id_member: &str, more_settings: &str) -> (Scene, Amqp) {
    let amqp = declare_shop(&deployment).await;
    let source = source(&amqp, "order.#", id_member) + more_settings;
    let scene = Scene::on(deployment.with(|all| all.toml(&source))).await;
    scene.endpoint(json!({})).await;
    (scene, amqp)
}

async fn declare_shop(deployment: &Deployment) -> Amqp {
    let amqp = deployment.amqp().await;
    amqp.declare_exchange("shop", ExchangeKind::Topic).await;
    amqp
}

fn source(amqp: &Amqp, binding: &str, more_members: &str) -> String {
    let members = r#""tenant": "{{body.account}}", "type": "{{routing_key}}", "data": "{{body.order}}""#;
    format!(
        "[[sources]]
         name = 'orders'
         exchange = '{}'
         bindings = ['{binding}']
         event = '{{{members}{more_members}}}'
        ",
        amqp.name("shop")
    )
}

async fn publish(amqp: &Amqp, routing_key: &str, id: &str, body: &str) {
    let properties = BasicProperties::default().with_message_id(id.into());
    amqp.publish_to(amqp.name("shop").as_str(), routing_key, body, properties).await;
}

#[tokio::test]
async fn a_source_maps_the_messages_that_it_is_bound_to_and_rejects_one_that_lacks_a_path() {
    let (scene, amqp) = shop(r#", "id": "{{message_id}}""#, "").await;
    let body = r#"{"account":"acme","order":{"z":1.10,"n":9007199254740993}}"#;

    publish(&amqp, "stock.low", "unbound", body).await;
    publish(&amqp, "order.paid", "m1", body).await;
    publish(&amqp, "order.paid", "m1", body).await;
    publish(&amqp, "order.paid", "anonymous", r#"{"order":1}"#).await;
    publish(&amqp, "order.item.sent", "m2", body).await;

    assert_eq!(scene.delivered("m2").await["event_type"], "order.item.sent");
    assert_eq!(scene.stored_events().await, ["m1", "m2"]);
    assert!(scene.receiver.requests()[0].body.ends_with(r#""dados":{"z":1.10,"n":9007199254740993}}"#));
    let rejected = scene.rejected(1).await.remove(0);
    assert_eq!([&rejected["source"], &rejected["message_id"]], ["orders", "anonymous"]);
    assert!(text(&rejected["reason"]).contains("body.account"), "{rejected}");
}

#[tokio::test]
async fn a_source_can_make_up_the_ids_that_its_messages_lack() {
    let (scene, amqp) = shop("", "generate_ids = true").await;

    for _ in 0..2 {
        let body = r#"{"account":"acme","order":1}"#;
        amqp.publish_to(amqp.name("shop").as_str(), "order.paid", body, BasicProperties::default()).await;
    }

    let sent = scene.receiver.wait_for(2).await;
    assert_ne!(sent[0].json()["id"], sent[1].json()["id"]);
}

#[tokio::test]
async fn an_event_with_a_made_up_id_is_stored_once_when_the_answer_to_its_commit_is_lost() {
    let deployment = deployment().await;
    let postgres = Proxy::before(&deployment.database_url).await;
    let deployment = deployment.with(|all| all.env("POMBO_DATABASE_URL", postgres.url()));
    let (scene, amqp) = shop_on(deployment, "", "generate_ids = true").await;
    let sql = scene.deployment.sql().await;
    let hold_inserts = "
        SELECT pg_advisory_lock(7);
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NEW; END';
        CREATE TRIGGER hold BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION hold()";
    sql.batch_execute(hold_inserts).await.unwrap();
    let finds = async |query: &str| !sql.query(query, &[]).await.unwrap().is_empty();
    publish(&amqp, "order.paid", "", r#"{"account":"acme","order":1}"#).await;
    let held = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";
    until("the insert to be held", async || finds(held).await).await;

    scene.deployment.injects_faults();
    postgres.cut();
    let log = || scene.pombo.stdout() + &scene.pombo.stderr();
    until("the answer to be lost", async || log().contains("could not store events")).await;
    sql.batch_execute("SELECT pg_advisory_unlock(7)").await.unwrap();
    until("the commit", async || finds("SELECT FROM events WHERE tenant = 'acme'").await).await;
    postgres.restore();
    publish(&amqp, "order.sent", "", r#"{"account":"acme","order":2}"#).await;

    until("the next event", async || finds("SELECT FROM events WHERE type = 'order.sent'").await).await;
    assert_eq!(scene.stored_events().await.len(), 2);
    scene.rejected(0).await;
}

#[tokio::test]
async fn a_narrowed_source_takes_only_what_it_names_and_a_removed_one_is_reported() {
    const BODY: &str = r#"{"account":"acme","order":1}"#;
    let deployment = deployment().await;
    let (amqp, api) = tokio::join!(declare_shop(&deployment), deployment.start("api"));
    let ingest =
        |binding| deployment.launch("ingest").toml(&source(&amqp, binding, r#", "id": "{{message_id}}""#));
    ingest("#").start().await.stop().await;
    publish(&amqp, "internal.salary", "before", BODY).await;

    let narrowed = ingest("order.#").start().await;
    publish(&amqp, "internal.salary", "after", BODY).await;
    publish(&amqp, "order.paid", "wanted", BODY).await;

    let listed = async |path, field| -> Vec<_> {
        api.api().list(path).await.iter().map(|it| it[field].clone()).collect()
    };
    until("the wanted event", async || listed("/v1/tenants/acme/events", "id").await == ["wanted"]).await;
    until("the earlier message", async || listed("/v1/rejected", "message_id").await == ["before"]).await;

    narrowed.stop().await;
    publish(&amqp, "order.paid", "unread", BODY).await;
    let without = deployment.start("ingest").await;
    wait_for_log(&without, "no longer in the settings").await;
    wait_for_metric(&without, "pombo_leftover_waiting", &[], 1.0).await;
    let doctor = deployment.launch("doctor").run().await.stdout;
    assert!(doctor.contains(&format!("1 message waits in {}", amqp.name("intake-2.orders"))), "{doctor}");
}

#[tokio::test]
async fn in_a_rolling_restart_the_old_process_takes_what_the_new_one_has_bound() {
    let deployment = deployment().await;
    let (amqp, api) = tokio::join!(declare_shop(&deployment), deployment.start("api"));
    let ingest =
        |binding| deployment.launch("ingest").toml(&source(&amqp, binding, r#", "id": "{{message_id}}""#));
    let _old = ingest("order.#").start().await;
    amqp.wait_for_consumers("intake-2.orders", 1).await;
    let _new = ingest("#").start().await;

    publish(&amqp, "invoice.paid", "e1", r#"{"account":"acme","order":1}"#).await;

    until("the event", async || api.api().get("/v1/tenants/acme/events/e1").await.status == 200).await;
}

#[tokio::test]
async fn a_timestamp_is_the_true_time_in_seconds_or_milliseconds_and_as_a_header() {
    const SECONDS: u64 = 1_792_765_800;
    let times = r#", "created_at": "{{timestamp}}", "context": {"contato": "{{headers.sent}}"}"#;
    let (scene, amqp) = shop(times, "generate_ids = true").await;

    for count in [SECONDS, SECONDS * 1000] {
        let mut headers = FieldTable::default();
        headers.insert("sent".into(), AMQPValue::Timestamp(count));
        let properties = BasicProperties::default().with_timestamp(count).with_headers(headers);
        amqp.publish_to(
            amqp.name("shop").as_str(),
            "order.paid",
            r#"{"account":"acme","order":1}"#,
            properties,
        )
        .await;
    }

    for body in scene.receiver.wait_for(2).await.iter().map(|request| request.json()) {
        assert_eq!([&body["criado_em"], &body["contato"]], ["2026-10-23T14:30:00.000Z"; 2]);
    }
}
