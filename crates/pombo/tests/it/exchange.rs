//! Events that come in through the broker.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pombo_devstack::RabbitMq;
use pombo_testkit::lapin::BasicProperties;
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::{Deployment, Receiver, Servers, until};
use serde_json::json;

use crate::support::{
    BINARY, Scene, count, deployment, event, event_with_data, merged, text, wait_for_metric,
};

fn with_header(name: &str, value: &str) -> BasicProperties {
    let mut headers = FieldTable::default();
    headers.insert(name.into(), AMQPValue::LongString(value.into()));
    BasicProperties::default().with_headers(headers)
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
    let receiver = Receiver::start().await;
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
    assert_eq!(amqp.depth("intake-2").await, 0);
    assert!(api.api().list("/v1/rejected").await.is_empty());
}

#[tokio::test]
async fn a_bad_message_is_set_aside_intact_with_its_reason_and_harms_no_other() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    scene.api.send(event("taken")).await;
    let changed = |fields| merged(event("bad"), fields).to_string().into_bytes();
    let bad = [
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
    for ((body, cause), listed) in bad.iter().rev().zip(scene.rejected(bad.len()).await) {
        let message = scene.api.get(&format!("/v1/rejected/{}", text(&listed["id"]))).await.expect(200);
        assert!(STANDARD.decode(text(&message["body_base64"])).unwrap() == *body, "{listed}");
        assert!(text(&message["reason"]).contains(cause), "no `{cause}` in: {}", message["reason"]);
        assert_eq!(message["headers"]["trace"], "t-1");
    }
    assert!(!scene.stored_events().await.contains(&"bad".to_owned()));
}

#[tokio::test]
async fn a_queue_that_is_slow_to_count_is_not_taken_for_an_empty_one() {
    let deployment = deployment().await;
    let (api, amqp) = tokio::join!(deployment.start("api"), deployment.amqp());
    amqp.publish("order.paid", "waiting").await;
    wait_for_metric(&api, "pombo_intake_waiting", &[], 1.0).await;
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
        amqp.name("intake-2")
    );
    Servers::shared().await.rabbitmq.rabbitmqctl(&["eval", &stall]).await.unwrap();

    assert_eq!(api.metric("pombo_intake_waiting", &[]).await, Some(1.0));
}

#[tokio::test]
async fn during_a_memory_alarm_messages_are_stored_rejected_and_delivered() {
    // More than the broker hands out before it wants an ack.
    const EACH: usize = 520;
    let dir = tempfile::tempdir().unwrap();
    let mut broker = RabbitMq::start(dir.path()).await.unwrap();
    let deployment = Deployment::on(BINARY, &Servers::shared().await.database_url(), &broker.url()).await;
    deployment.injects_faults();
    let (api, amqp, sql) = tokio::join!(deployment.start("api"), deployment.amqp(), deployment.sql());
    let receiver = Receiver::start().await;
    api.api().create_endpoint("acme", json!({"url": receiver.url()})).await;
    let bodies = (0..EACH).flat_map(|id| ["bad".to_owned(), event(&id.to_string()).to_string()]);
    futures_util::future::join_all(bodies.map(|body| amqp.publish("order.paid", body))).await;
    broker.rabbitmqctl(&["set_vm_memory_high_watermark", "0.0001"]).await.unwrap();

    let _pombo = deployment.start("serve").await;

    let rejected = "SELECT count(*) FROM parked_messages";
    until("the bad messages to be rejected", async || count(&sql, rejected).await == EACH as i64).await;
    receiver.wait_for(EACH).await;
    broker.kill().await;
}
