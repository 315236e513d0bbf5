//! A customer's own S3 bucket, on MinIO, and SQS queue, for which moto stands in.

use pombo_testkit::{Bucket, Reply, Sqs};
use serde_json::json;

use super::{assert_signed, scene};
use crate::support::{endpoint_path, event, event_with_data, merged, text};
use crate::traffic::{numbered, send_batch, wait_for_many};

#[tokio::test]
async fn an_object_has_the_body_with_its_signature_as_metadata() {
    let (scene, bucket) = tokio::join!(scene(), Bucket::start());
    let fields = merged(bucket.endpoint("in coming+é/"), json!({"event_types": ["order.paid"]}));
    let endpoint = scene.api.create_endpoint("acme", fields).await;
    assert_eq!(endpoint["aws"]["secret_access_key"], "***");

    scene.api.send(event("e1")).await;

    let delivery = scene.delivered("e1").await;
    let name = format!("in coming+é/{:.10}/{}.json", text(&delivery["created_at"]), text(&delivery["id"]));
    let body = String::from_utf8(bucket.read(&name).await).unwrap();
    let mut metadata = std::collections::HashMap::new();
    for item in ["webhook-id", "webhook-timestamp", "webhook-signature"] {
        metadata.insert(item, bucket.metadata(&name, item).await);
    }
    assert_signed(&endpoint, |item| metadata[item].clone(), &body);
    assert_eq!(delivery["attempts"][0]["request"]["body"], body);

    let mut wrong = bucket.endpoint("other");
    wrong["aws"]["secret_access_key"] = "not-the-secret".into();
    let attempt = scene.first_attempt("wrong", wrong).await["attempts"][0].take();
    assert!(text(&attempt["error"]).starts_with("S3 answered SignatureDoesNotMatch. Check"), "{attempt}");
    let moved = json!({"url": scene.receiver.url()});
    scene.api.patch(&endpoint_path(&endpoint), moved).await.expect_field("aws.secret_access_key");
}

#[tokio::test]
async fn a_queue_gets_signed_messages_and_a_fifo_queue_gets_each_key_in_order() {
    let (scene, sqs) = tokio::join!(scene(), Sqs::start());
    let (standard, fifo) = (sqs.create_queue("orders").await, sqs.create_queue("orders.fifo").await);
    let to = |url: &str| json!({"kind": "sqs", "url": url, "aws": Sqs::key()});
    let endpoint = scene.api.create_endpoint("acme", to(&standard)).await;

    scene.api.post_raw("/v1/events", event_with_data("e1", "\"\u{ffff}\"")).await.expect(202);
    scene.delivered("e1").await;
    let message = sqs.receive(&standard).await.remove(0);
    assert!(text(&message["Body"]).ends_with(r#""data":"\uffff"}"#), "{message}");
    let attribute = |name| text(&message["MessageAttributes"][name]["StringValue"]).to_owned();
    assert_signed(&endpoint, attribute, text(&message["Body"]));

    let changed = scene.api.patch(&endpoint_path(&endpoint), json!({"url": fifo})).await.expect(200);
    assert_eq!(changed["ordered"], true);
    send_batch(&scene.api, (0..5).map(|number| merged(numbered(number), json!({"key": "order-7"})))).await;
    wait_for_many(&scene.api, "delivered", 6).await;
    scene.resend(&scene.delivered("0").await).await;
    scene.api.wait_for_attempts("acme", "0", 2).await;
    let messages = sqs.receive(&fifo).await;
    let ids: Vec<_> =
        messages.iter().map(|each| text(&each["MessageAttributes"]["webhook-id"]["StringValue"])).collect();
    assert_eq!(ids, ["0", "1", "2", "3", "4", "0"]);
    assert!(messages.iter().all(|each| each["Attributes"]["MessageGroupId"] == "order-7"));

    scene.api.delete(&endpoint_path(&endpoint)).await.expect(204);
    let missing = scene.first_attempt("missing", to(&sqs.queue_url("nowhere"))).await;
    assert_eq!(
        missing["attempts"][0]["error"],
        "SQS answered QueueDoesNotExist. Check the URL and the region."
    );
}

#[tokio::test]
async fn a_throttle_holds_the_endpoint_and_a_plain_200_is_no_delivery() {
    let scene = scene().await;
    let throttled = Reply::status(403).body(r#"{"__type": "com.amazonaws.sqs#RequestThrottled"}"#);
    scene
        .receiver
        .answer(move |request| if request.number == 1 { throttled.clone() } else { Reply::status(200) });
    let fields = json!({"kind": "sqs", "url": scene.receiver.url(), "aws": Sqs::key()});
    scene.api.create_endpoint("acme", fields).await;

    scene.api.send(event("e1")).await;

    let attempts = scene.api.wait_for_attempts("acme", "e1", 2).await["attempts"].take();
    assert_eq!(attempts[0]["error"], "SQS asked for fewer requests: RequestThrottled.");
    assert_eq!(attempts[1]["error"], "The answer, a 200, was not one of SQS's. Check the URL.");
    let held =
        scene.deployment.sql().await.query_one("SELECT held_until IS NOT NULL FROM endpoints", &[]).await;
    assert!(held.unwrap().get::<_, bool>(0));
    let authorization = scene.receiver.requests()[0].header("authorization").unwrap().to_owned();
    assert!(authorization.contains("Credential=AKIATEST/") && authorization.contains("/us-east-1/sqs/"));
}
