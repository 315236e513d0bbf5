//! A customer's own RabbitMQ.

use pombo_testkit::lapin::ExchangeKind;
use pombo_testkit::lapin::options::QueueDeclareOptions;
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::{Proxy, until};
use reqwest::Url;
use serde_json::{Value, json};

use super::{assert_signed, scene};
use crate::support::{endpoint_path, event, merged, of_attempts, text};
use crate::traffic::{send_numbered, wait_for_many};

fn to_queue(url: &str, queue: impl ToString) -> Value {
    json!({"kind": "amqp", "url": url, "exchange": "", "routing_key": queue.to_string()})
}

#[tokio::test]
async fn a_message_is_retried_until_a_queue_takes_it_and_arrives_whole_and_signed() {
    let scene = scene().await;
    let amqp = scene.deployment.amqp().await;
    amqp.declare_exchange("theirs", ExchangeKind::Topic).await;
    amqp.declare_queue("inbox").await;
    let fields = json!({
        "kind": "amqp", "url": scene.deployment.amqp_url, "exchange": amqp.name("theirs").as_str(),
        "routing_key": "{{tenant}}.{{type}}", "headers": {"X-Shop": "7"},
    });
    let endpoint = scene.api.create_endpoint("acme", fields).await;
    assert!(text(&endpoint["url"]).starts_with("amqp://***@127.0.0.1:"), "{endpoint}");
    scene.api.patch(&endpoint_path(&endpoint), json!({"description": "keeps its login"})).await.expect(200);

    // Over two frames.
    scene.api.send(merged(event("e1"), json!({"data": "x".repeat(300_000)}))).await;
    let unrouted = scene.api.wait_for_attempts("acme", "e1", 1).await;
    assert!(text(&unrouted["attempts"][0]["error"]).contains("no queue is bound"), "{unrouted:.500}");
    let (queue, exchange) = (amqp.name("inbox"), amqp.name("theirs"));
    amqp.channel
        .queue_bind(queue, exchange, "acme.order.*".into(), Default::default(), Default::default())
        .await
        .unwrap();

    let message = amqp.take("inbox").await;
    let properties = &message.properties;
    let headers = properties.headers().as_ref().unwrap().inner();
    let header = |name: &str| headers[name].as_long_string().unwrap().to_string();
    assert_signed(&endpoint, header, str::from_utf8(&message.data).unwrap());
    assert_eq!((header("X-Shop").as_str(), headers.len(), *properties.delivery_mode()), ("7", 4, Some(2)));
    let named = [properties.message_id(), properties.kind(), properties.content_type()];
    assert_eq!(named.map(|name| name.as_ref().unwrap().as_str()), ["e1", "order.paid", "application/json"]);
    scene.delivered("e1").await;
}

#[tokio::test]
async fn each_refusal_is_a_failure_that_says_why() {
    let scene = scene().await;
    let amqp = scene.deployment.amqp().await;
    let mut full = FieldTable::default();
    full.insert("x-max-length".into(), AMQPValue::LongInt(0));
    full.insert("x-overflow".into(), AMQPValue::LongString("reject-publish".into()));
    amqp.channel.queue_declare(amqp.name("full"), QueueDeclareOptions::durable(), full).await.unwrap();
    let url = &scene.deployment.amqp_url;
    let mut wrong_password = Url::parse(url).unwrap();
    wrong_password.set_password(Some("wrong")).unwrap();
    let mut wrong_host = Url::parse(url).unwrap();
    wrong_host.set_path("/nowhere");
    let not_a_broker = Url::parse(&scene.pombo.url()).unwrap().port().unwrap();

    for (name, fields, words) in [
        ("password", to_queue(wrong_password.as_str(), "q"), "ACCESS_REFUSED"),
        ("vhost", to_queue(wrong_host.as_str(), "q"), "NOT_ALLOWED"),
        ("exchange", merged(to_queue(url, "q"), json!({"exchange": "nowhere"})), "no exchange 'nowhere'"),
        ("full", to_queue(url, amqp.name("full")), "may be full"),
        ("http", to_queue(&format!("amqp://a:b@127.0.0.1:{not_a_broker}"), "q"), "not AMQP"),
    ] {
        let attempt =
            scene.first_attempt(name, merged(fields, json!({"profile": "patient"}))).await["attempts"][0]
                .take();
        assert!(attempt["cause"].is_string() && attempt.to_string().contains(words), "{attempt}");
    }
}

#[tokio::test]
async fn one_connection_serves_a_burst_and_a_hanging_one_is_replaced_while_others_go_on() {
    let scene = scene().await;
    let amqp = scene.deployment.amqp().await;
    amqp.declare_queue("inbox").await;
    let link = Proxy::before(&scene.deployment.amqp_url).await;
    let endpoint = scene.api.create_endpoint("acme", to_queue(link.url(), amqp.name("inbox"))).await;
    send_numbered(&scene.api, 0..200).await;
    wait_for_many(&scene.api, "delivered", 200).await;
    assert_eq!((amqp.depth("inbox").await, link.connections()), (200, 1));

    scene.api.patch(&endpoint_path(&endpoint), json!({"profile": "impatient"})).await.expect(200);
    scene.api.send(event("warm")).await;
    scene.delivered("warm").await;
    link.stall();
    scene.api.send(event("stuck")).await;
    scene.api.create_endpoint("other", json!({"url": scene.receiver.url()})).await;
    scene.api.send(merged(event("free"), json!({"tenant": "other"}))).await;
    scene.receiver.wait_for(1).await;
    let stuck = scene.api.wait_for_attempts("acme", "stuck", 1).await;
    assert_eq!(of_attempts(&stuck, "cause"), json!(["timeout"]));

    link.cut();
    until("the connections to end", async || link.connections() == 0).await;
    link.restore();
    scene.resend(&stuck).await;
    scene.delivered("stuck").await;
}
