//! Queues that a platform already has.

use std::io::Write;

use flate2::write::GzEncoder;
use pombo_testkit::lapin::BasicProperties;
use serde_json::json;

use crate::support::{Scene, event_with_data, merged, text};
use crate::traffic::{brisk_deployment, numbered, numbers_at};

#[tokio::test]
async fn one_replica_reads_a_queue_in_order_and_another_takes_over() {
    let deployment = brisk_deployment().await;
    let amqp = deployment.amqp().await;
    amqp.declare_queue("theirs").await;
    let queue = amqp.name("theirs");
    let deployment =
        deployment.with(|all| all.toml(&format!("[[sources]]\nname = 'theirs'\nqueue = '{queue}'")));
    let first = deployment.start("ingest").await;
    amqp.wait_for_consumers("theirs", 1).await;
    let scene = Scene::on(deployment).await;
    scene.endpoint(json!({"profile": "brisk", "ordered": true})).await;
    let publish = async |numbers: std::ops::Range<usize>| {
        for number in numbers {
            let event = merged(numbered(number), json!({"key": "one"}));
            amqp.publish_to("", queue.as_str(), event.to_string(), BasicProperties::default()).await;
        }
    };

    publish(0..20).await;
    scene.receiver.wait_for(20).await;
    assert_eq!(first.metric("pombo_events_total", &[("source", "theirs")]).await, Some(20.0));
    drop(first);
    publish(20..30).await;

    scene.receiver.wait_for(30).await;
    assert_eq!(numbers_at(&scene.receiver), Vec::from_iter(0..30));
}

#[tokio::test]
async fn compressed_messages_are_stored_a_few_at_a_time_and_a_bomb_is_rejected() {
    let scene = Scene::start().await;
    let amqp = scene.deployment.amqp().await;
    let publish = async |id: &str, bytes: usize| {
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(event_with_data(id, &json!("a".repeat(bytes)).to_string()).as_bytes()).unwrap();
        let properties = BasicProperties::default().with_content_encoding("gzip".into());
        amqp.publish_to(amqp.name("events").as_str(), "", gzip.finish().unwrap(), properties).await;
    };

    for number in 0..6 {
        publish(&format!("e{number}"), 1_000_000).await;
    }
    publish("bomb", 3 << 20).await;

    assert!(text(&scene.rejected(1).await[0]["reason"]).contains("inflates past"));
    assert_eq!(scene.stored_events().await, ["e0", "e1", "e2", "e3", "e4", "e5"]);
}
