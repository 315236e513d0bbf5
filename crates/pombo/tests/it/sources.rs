//! Exchanges that a platform already publishes to, and the messages that could not become events.

use pombo_testkit::lapin::{BasicProperties, ExchangeKind};
use pombo_testkit::{Amqp, Deployment, Proxy, eventually, until};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, event, text};

/// A scene whose source `orders` reads the exchange `shop`.
async fn shop(id_member: &str, more_settings: &str) -> (Scene, Amqp) {
    shop_on(deployment().await, id_member, more_settings).await
}

async fn shop_on(deployment: Deployment, id_member: &str, more_settings: &str) -> (Scene, Amqp) {
    let amqp = deployment.amqp().await;
    let exchange = amqp.name("shop");
    let kind = ExchangeKind::Topic;
    amqp.channel
        .exchange_declare(exchange.clone(), kind, Default::default(), Default::default())
        .await
        .unwrap();
    let members = r#""tenant": "{{body.account}}", "type": "{{routing_key}}", "data": "{{body.order}}""#;
    let source = format!(
        "[[sources]]
         name = 'orders'
         exchange = '{exchange}'
         bindings = ['order.#']
         event = '{{{members}{id_member}}}'
         {more_settings}"
    );
    let scene = Scene::on(deployment.with(|all| all.toml(&source))).await;
    scene.endpoint(json!({})).await;
    (scene, amqp)
}

async fn publish(amqp: &Amqp, routing_key: &str, id: &str, body: &str) {
    let properties = BasicProperties::default().with_message_id(id.into());
    amqp.publish_to(amqp.name("shop").as_str(), routing_key, body, properties).await;
}

async fn wait_for_rejected(scene: &Scene, count: usize) -> Vec<Value> {
    eventually(&format!("{count} rejected messages"), async || {
        Some(scene.api.list("/v1/rejected").await).filter(|rejected| rejected.len() == count)
    })
    .await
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
    let rejected = wait_for_rejected(&scene, 1).await.remove(0);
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
    assert_eq!(amqp.depth("rejected").await, 0);
}

#[tokio::test]
async fn rejected_messages_are_listed_and_requeued_by_id_or_all_at_once() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let require = async |schema| scene.api.put("/v1/event-types/order.paid", json!({"schema": schema})).await;
    require(json!({"required": ["currency"]})).await.expect(200);
    let amqp = scene.deployment.amqp().await;
    for id in ["r1", "r2", "r3"] {
        amqp.publish("order.paid", event(id).to_string()).await;
    }
    let rejected = wait_for_rejected(&scene, 3).await;
    assert!(text(&rejected[0]["reason"]).contains("currency"), "{}", rejected[0]);
    let second = rejected.iter().find(|message| text(&message["body"]).contains("r2")).unwrap();
    let paged = scene.api.list("/v1/rejected?limit=2").await;
    assert_eq!(paged.len(), 3);
    require(json!({})).await.expect(200);

    let requeue =
        async |body| scene.api.post("/v1/rejected/requeue", body).await.expect(202)["requeued"].clone();
    assert_eq!(requeue(json!({"ids": [second["id"]]})).await, 1);
    scene.delivered("r2").await;
    assert_eq!(scene.stored_events().await, ["r2"]);
    wait_for_rejected(&scene, 2).await;
    assert_eq!(requeue(json!({})).await, 2);
    scene.receiver.wait_for(3).await;
    wait_for_rejected(&scene, 0).await;
}

#[tokio::test]
async fn without_the_broker_the_rejected_are_unavailable_and_the_backlog_is_not() {
    let deployment = deployment().await;
    let link = Proxy::before(&deployment.amqp_url).await;
    let scene = Scene::on(deployment.with(|all| all.env("POMBO_AMQP_URL", link.url()))).await;
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("e1")).await;
    scene.api.wait_for_status("acme", "e1", "held").await;

    link.cut();

    scene.api.get("/v1/rejected").await.expect_problem(503, "broker");
    scene.api.post("/v1/rejected/requeue", json!({})).await.expect_problem(503, "broker");
    let backlog = scene.api.get("/v1/backlog").await.expect(200);
    assert_eq!(
        [&backlog["held"], &backlog["due"], &backlog["rejected"]],
        [&json!(1), &json!(0), &Value::Null]
    );
    assert_eq!(backlog["furthest_behind"][0]["endpoint_id"], endpoint["id"]);
    link.restore();
    until("the broker to be back", async || scene.api.get("/v1/rejected").await.status == 200).await;
}
