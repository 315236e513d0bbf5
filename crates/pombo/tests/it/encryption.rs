//! What events and receivers say cannot be read from a dump, or from Pombo's own queues.

use pombo_testkit::Reply;
use serde_json::{Value, json};

use crate::platform::Sender;
use crate::support::{Scene, event, merged, text};
use crate::traffic::scene_without_workers;

fn personal(id: &str) -> Value {
    let fields = json!({
        "data": "hush-data", "context": {"contato": "hush-context"}, "key": "hush-key", "subjects": ["hush-subject"],
    });
    merged(event(id), fields)
}

#[tokio::test]
async fn a_dump_shows_nothing_that_a_publisher_or_a_receiver_said() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| match request.number {
        1 => Reply::status(200).body("hush-success"),
        _ => Reply::status(302).header("Location", "/hush-location").body("hush-failure"),
    });
    scene.endpoint(json!({"profile": "papeador", "ordered": true, "event_types": ["order.paid"]})).await;
    for id in ["delivered", "retrying", "behind"] {
        scene.api.send(personal(id)).await;
    }
    scene.deployment.amqp().await.publish("hush-routing-key", "hush-rejected").await;
    Sender::connect(&scene, "acme").await.send(r#""hush-inbound""#).await.expect(202);
    let attempt = scene.api.wait_for_attempts("acme", "retrying", 1).await["attempts"][0].take();
    let rejected = scene.rejected(1).await.remove(0);

    assert_eq!(scene.deployment.tables_showing("hush-").await, [""; 0]);
    let sealed = "data context key subject success failure location rejected routing-key inbound";
    for part in sealed.split(' ') {
        assert!(!scene.deployment.tables_holding(&format!("hush-{part}")).await.is_empty(), "{part} is lost");
    }
    assert_eq!(attempt["response_body"], "hush-failure");
    assert!(text(&attempt["error"]).contains("/hush-location"), "{attempt}");
    assert!(text(&rejected["body"]).contains("hush-rejected"), "{rejected}");
}

#[tokio::test]
async fn a_job_does_not_show_the_event_that_it_carries() {
    let (scene, ingest) = scene_without_workers().await;
    let amqp = scene.deployment.amqp().await;

    ingest.api().send(personal("e1")).await;

    let job = amqp.take("deliver.express").await.data;
    let opened = scene.deployment.keyring().await.open("_jobs", &job[1..]).unwrap();
    assert!(String::from_utf8_lossy(&opened).contains("hush-data"));
    assert!(!String::from_utf8_lossy(&job).contains("hush-"));
}

#[tokio::test]
async fn a_payload_that_is_copied_to_another_tenant_does_not_open() {
    let scene = Scene::start().await;
    scene.api.send(personal("e1")).await;
    scene.api.send(merged(event("e1"), json!({"tenant": "other"}))).await;
    let sql = scene.deployment.sql().await;

    let copy =
        "UPDATE events SET data = (SELECT data FROM events WHERE tenant = 'acme') WHERE tenant = 'other'";
    sql.batch_execute(copy).await.unwrap();

    let answer = scene.api.get("/v1/tenants/other/events/e1").await;
    assert!(answer.status >= 500 && !answer.text.contains("hush-"), "{}", answer.text);
}
