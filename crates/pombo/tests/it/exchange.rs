//! Events that come in through the broker.

use pombo_devstack::RabbitMq;
use pombo_testkit::lapin::BasicProperties;
use pombo_testkit::lapin::message::Delivery;
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::{Deployment, Servers, until};
use serde_json::json;

use crate::support::{BINARY, Scene, deployment, event, event_with_data, merged};

fn with_header(name: &str, value: &str) -> BasicProperties {
    let mut headers = FieldTable::default();
    headers.insert(name.into(), AMQPValue::LongString(value.into()));
    BasicProperties::default().with_headers(headers)
}

fn header(message: &Delivery, name: &str) -> String {
    message.properties.headers().as_ref().unwrap().inner()[name].as_long_string().unwrap().to_string()
}

#[tokio::test]
async fn a_message_takes_what_its_body_lacks_from_its_envelope() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let amqp = scene.deployment.amqp().await;
    let envelope = with_header("tenant", "acme").with_message_id("from-envelope".into());

    for body in [json!({"data": 1}), event("from-body")] {
        amqp.publish_to(amqp.name("events").as_str(), "tag.added", body.to_string(), envelope.clone()).await;
    }

    assert_eq!(scene.delivered("from-envelope").await["event_type"], "tag.added");
    assert_eq!(scene.delivered("from-body").await["event_type"], "order.paid");
}

#[tokio::test]
async fn messages_wait_for_ingest_and_a_repeated_one_is_delivered_once() {
    let deployment = deployment().await;
    let api = deployment.start("api").await;
    let receiver = pombo_testkit::Receiver::start().await;
    api.api().create_endpoint("acme", json!({"url": receiver.url()})).await;
    let amqp = deployment.amqp().await;
    for id in ["twice", "twice", "last"] {
        amqp.publish("order.paid", event(id).to_string()).await;
    }

    let (ingest, _worker) = tokio::join!(deployment.start("ingest"), deployment.start("worker"));

    for id in ["twice", "last"] {
        api.api().wait_for_status("acme", id, "delivered").await;
    }
    ingest.stop().await;
    assert_eq!(receiver.count(), 2);
    assert_eq!([amqp.depth("intake").await, amqp.depth("rejected").await], [0, 0]);
}

#[tokio::test]
async fn a_bad_message_is_set_aside_intact_with_its_reason_and_harms_no_other() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    scene.api.send(event("taken")).await;
    let changed = |fields| merged(event("bad"), fields).to_string().into_bytes();
    let mut bad = vec![
        (b"not JSON \xff".to_vec(), "UTF-8"),
        (br#"{"tenant":"#.to_vec(), "JSON"),
        (br#"{"tenant":"acme","data":1}"#.to_vec(), "id"),
        (br#"{"id":"bad","data":1}"#.to_vec(), "tenant"),
        (changed(json!({"type": "a\0b"})), "type"),
        (changed(json!({"tenant": "_platform"})), "tenant"),
        (changed(json!({"payload": 1})), "payload"),
        (changed(json!({"id": "taken", "data": "changed"})), "taken"),
        (event_with_data("bad", &format!("\"{}\"", "x".repeat(1 << 20))).into_bytes(), "MiB"),
    ];
    let amqp = scene.deployment.amqp().await;

    for (index, (body, _)) in bad.iter().enumerate() {
        amqp.publish_to(amqp.name("events").as_str(), "order.paid", body, with_header("trace", "t-1")).await;
        amqp.publish("order.paid", event(&format!("good-{index}")).to_string()).await;
    }

    scene.receiver.wait_for(1 + bad.len()).await;
    while !bad.is_empty() {
        let message = amqp.take("rejected").await;
        let (_, cause) = bad.remove(bad.iter().position(|(body, _)| *body == message.data).unwrap());
        let reason = header(&message, "x-pombo-reason");
        assert!(reason.contains(cause), "no `{cause}` in: {reason}");
        assert_eq!(header(&message, "trace"), "t-1");
    }
    assert!(!scene.stored_events().await.contains(&"bad".to_owned()));
}

#[tokio::test]
async fn a_bad_message_is_tried_again_when_the_rejected_queue_was_missing() {
    let scene = Scene::start().await;
    let amqp = scene.deployment.amqp().await;
    amqp.delete("rejected").await;

    amqp.publish("order.paid", "bad").await;

    assert_eq!(amqp.take("rejected").await.data, b"bad");
}

#[tokio::test]
async fn a_rejected_queue_that_is_slow_to_count_is_not_taken_for_an_empty_one() {
    let scene = Scene::start().await;
    let amqp = scene.deployment.amqp().await;
    amqp.publish("order.paid", "bad").await;
    until("the rejection", async || amqp.depth("rejected").await == 1).await;
    // Holds this one queue still, until a second question waits behind the first.
    let stall = format!(
        "Queue = '%2F_{}', sys:suspend(Queue),
         spawn(fun Wait() ->
             {{messages, Inbox}} = process_info(whereis(Queue), messages),
             case [call || {{'$gen_call', _, _}} <- Inbox] of
                 [_, _ | _] -> sys:resume(Queue);
                 _ -> timer:sleep(10), Wait()
             end
         end).",
        amqp.name("rejected")
    );
    Servers::shared().await.rabbitmq.rabbitmqctl(&["eval", &stall]).await.unwrap();

    assert_eq!(scene.api.list("/v1/rejected").await.len(), 1);
}

#[tokio::test]
async fn during_a_memory_alarm_a_bad_message_waits_and_those_behind_it_are_stored() {
    // More than the broker hands out before it wants an ack.
    const GOOD: i64 = 600;
    let dir = tempfile::tempdir().unwrap();
    let mut broker = RabbitMq::start(dir.path()).await.unwrap();
    let deployment = Deployment::on(BINARY, &Servers::shared().await.database_url(), &broker.url()).await;
    let (_api, amqp, sql) = tokio::join!(deployment.start("api"), deployment.amqp(), deployment.sql());
    amqp.publish("order.paid", "bad").await;
    let publish = async |id: i64| amqp.publish("order.paid", event(&id.to_string()).to_string()).await;
    futures_util::future::join_all((0..GOOD).map(publish)).await;
    broker.rabbitmqctl(&["set_vm_memory_high_watermark", "0.0001"]).await.unwrap();

    let ingest = deployment.launch("ingest").spawn();

    let stored = async || sql.query_one("SELECT count(*) FROM events", &[]).await.unwrap().get::<_, i64>(0);
    until("the good messages to be stored", async || stored().await == GOOD).await;
    assert_eq!(amqp.depth("rejected").await, 0);

    // No ack of the others has covered it.
    ingest.stop().await;
    until("the bad message to return", async || amqp.depth("intake").await == 1).await;
    let ingest = deployment.launch("ingest").spawn();
    until("it to be taken again", async || amqp.depth("intake").await == 0).await;
    broker.rabbitmqctl(&["set_vm_memory_high_watermark", "0.6"]).await.unwrap();
    let log = || ingest.stdout() + &ingest.stderr();
    until("it to be moved", async || log().contains("rejected a message")).await;
    assert_eq!(amqp.take("rejected").await.data, b"bad");
    broker.kill().await;
}
