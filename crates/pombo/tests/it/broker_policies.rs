//! What the broker would drop of its own accord is kept, or was never confirmed.

use pombo_testkit::lapin::{BasicProperties, Confirmation};
use pombo_testkit::{Deployment, Servers, until};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, event, text};

/// An installation whose queues exist under this policy, and in which nothing runs.
async fn stopped_under(policy: Value) -> Deployment {
    let deployment = deployment().await;
    let name = deployment.namespace.as_str();
    let policy = policy.to_string();
    let set_policy = ["set_policy", "--apply-to", "queues", name, &format!("^{name}"), &policy];
    Servers::shared().await.rabbitmq.rabbitmqctl(&set_policy).await.unwrap();
    assert!(deployment.launch("migrate").run().await.status.success());
    deployment
}

#[tokio::test]
async fn a_message_that_expires_while_pombo_is_down_is_listed_and_no_listing_deletes_it() {
    let deployment = stopped_under(json!({"delivery-limit": 2})).await;
    let amqp = deployment.amqp().await;
    let expiring = BasicProperties::default().with_expiration("50".into()).with_message_id("e1".into());
    amqp.publish_to(amqp.name("events").as_str(), "order.paid", r#"{"tenant":"acme","data":1}"#, expiring)
        .await;
    until("the message to expire", async || amqp.depth("dead-letters").await == 1).await;

    let scene = Scene::on(deployment).await;

    for _ in 0..5 {
        let rejected = scene.rejected(1).await.remove(0);
        assert!(text(&rejected["reason"]).contains("expired"), "{rejected}");
    }
    scene.endpoint(json!({})).await;
    scene.api.post("/v1/rejected/requeue", json!({})).await.expect(202);
    assert_eq!(scene.delivered("e1").await["event_type"], "order.paid");
}

#[tokio::test]
async fn under_a_limit_on_length_every_confirmed_message_is_stored() {
    let deployment = stopped_under(json!({"max-length": 5})).await;
    let amqp = deployment.amqp().await;
    let mut confirmed = Vec::new();
    for id in (10..30).map(|id| id.to_string()) {
        let body = event(&id).to_string();
        let options = Default::default();
        let properties = BasicProperties::default();
        let sent =
            amqp.channel.basic_publish(amqp.name("events"), "".into(), options, body.as_bytes(), properties);
        confirmed.extend(matches!(sent.await.unwrap().await.unwrap(), Confirmation::Ack(None)).then_some(id));
    }
    assert!((5..20).contains(&confirmed.len()), "{confirmed:?}");

    let scene = Scene::on(deployment).await;

    until("each to be stored", async || scene.stored_events().await == confirmed).await;
}
